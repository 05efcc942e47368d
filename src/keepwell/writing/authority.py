"""The authority step: tying a claim to its evidence, and keeping a model's word from a person's.

The database decides by origin, kind and scope. What needs the words to be read is decided here.
"""

from dataclasses import replace

from keepwell.db import record_writes, sessions, withdrawn
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import PolicyError
from keepwell.domain.record import Origin, Source
from keepwell.domain.text import fingerprint
from keepwell.language.comparison import in_first_person, restates
from keepwell.language.directives import is_directive
from keepwell.writing.claim import Claim

# Cosines with a withdrawn record. A wrong guess costs one review, so both lean low.
_SAME_MEANING = 0.75
_SAME_SUBJECT = 0.5


def establish(tx: Transaction, claim: Claim, embedding: Embedding | None) -> Claim:
    """The claim with its sources resolved, and with a `hold` if it has to wait for review."""
    if claim.origin is Origin.IMPORTED and sessions.buried_digests(tx, [fingerprint(claim.text)]):
        raise PolicyError("This memory was erased, so it is not imported again. State it anew.")
    sources = tuple(_resolved(tx, claim, source) for source in claim.sources)
    hold = claim.hold or record_writes.review_reason(
        tx, claim.origin, claim.kind, claim.pinned, claim.scope
    )
    if claim.is_unchecked and not (hold or claim.observed):
        hold = _gives_an_order(tx, claim) or _repeats_withdrawn(tx, claim, embedding)
    return replace(claim, sources=sources, hold=hold)


def model_name(tx: Transaction) -> str:
    """Who is named as the speaker of a model's own words."""
    return tx.scope.get("agent", "a model")


def _gives_an_order(tx: Transaction, claim: Claim) -> str | None:
    """The model chooses the kind, so an order is known by its words."""
    if "instruction" in tx.policy.promotion.review_inferred_kinds and is_directive(claim.text):
        return "it reads as an instruction, and an inferred instruction needs review"
    return None


def _repeats_withdrawn(tx: Transaction, claim: Claim, embedding: Embedding | None) -> str | None:
    text = in_first_person(claim.text, tx.user)
    for ended in withdrawn.nearest(tx, embedding):
        other = in_first_person(ended.text, tx.user)
        is_alike = restates(text, other)
        both_name_the_user = text != claim.text and other != ended.text  # That inflates a cosine.
        bar = _SAME_SUBJECT if is_alike and not both_name_the_user else _SAME_MEANING
        repeats = is_alike if ended.cosine is None else ended.cosine >= bar
        if repeats:
            return f"it may repeat {ended.id}, which was {ended.stage}"
    return None


def _resolved(tx: Transaction, claim: Claim, source: Source) -> Source:
    """Tie a citation to its turn, so that deleting the session reaches the record."""
    if source.turn_id:
        return source
    if claim.is_unchecked:  # A model cannot put words in anyone's mouth.
        source = replace(source, speaker=model_name(tx) if source.quote or source.speaker else None)
    if not (source.session_id and source.message_id):
        return source
    found = sessions.cited_turn(tx, source.session_id, source.message_id)
    if found is None:
        return source
    turn, is_temporary = found
    if is_temporary:
        raise PolicyError("A record cannot rest on a temporary session. Leave that source out.")
    start = turn.text.find(source.quote) if source.quote else -1
    found_at = (start, start + len(source.quote or "")) if start >= 0 else None
    if claim.is_unchecked and source.quote:
        source = replace(source, quote=source.quote if found_at else None, span=None)
    return replace(
        source,
        turn_id=turn.id,
        span=source.span or found_at,
        path=source.path or turn.path,
        speaker=turn.speaker,
        said_at=turn.said_at,
    )
