"""The authority step: tying a claim to its evidence, and finding whose word it really is."""

from dataclasses import replace

from keepwell.db import sessions
from keepwell.db.transaction import Transaction
from keepwell.domain.errors import PolicyError
from keepwell.domain.record import Origin, Source
from keepwell.domain.scope import covers
from keepwell.domain.text import fingerprint
from keepwell.writing.claim import Claim


def establish(tx: Transaction, claim: Claim) -> Claim:
    """The claim with its sources resolved, and user-stated if a model only repeats the user."""
    if claim.origin is Origin.IMPORTED and sessions.buried_digests(tx, [fingerprint(claim.text)]):
        raise PolicyError("This memory was erased, so it is not imported again. State it anew.")
    # An extractor cites stored turns. It reads every sentence, so its picking one shows nothing.
    is_extracted = any(source.turn_id for source in claim.sources)
    claim = replace(claim, sources=tuple(_resolved(tx, source) for source in claim.sources))
    return (
        _vouched(tx, claim) if claim.origin is Origin.MODEL_INFERRED and not is_extracted else claim
    )


def _resolved(tx: Transaction, source: Source) -> Source:
    """Tie a citation to its turn, so that deleting the session reaches the record."""
    if source.turn_id or not (source.session_id and source.message_id):
        return source
    found = sessions.cited_turn(tx, source.session_id, source.message_id)
    if found is None:
        return source
    turn, is_temporary = found
    if is_temporary:
        raise PolicyError("A record cannot rest on a temporary session. Leave that source out.")
    start = turn.text.find(source.quote) if source.quote else -1
    found_at = (start, start + len(source.quote or "")) if start >= 0 else None
    return replace(
        source,
        turn_id=turn.id,
        span=source.span or found_at,
        path=source.path or turn.path,
        speaker=turn.speaker,
        said_at=turn.said_at,
    )


def _vouched(tx: Transaction, claim: Claim) -> Claim:
    # The sentence is the user's word. That it is a pin, a permission or a successor is not.
    if claim.pinned or claim.supersedes or claim.key or claim.hold or claim.observed:
        return claim
    if claim.kind == "permission":
        return claim
    wanted = fingerprint(claim.text)
    for turn in sessions.user_turns_containing(tx, claim.text.rstrip(".!。 ")):
        if not covers(tx.policy.scopes.promoted(turn.scope, claim.kind), claim.scope):
            continue  # Nor is it their word that it applies more widely.
        for start, end in turn.own_spans:
            if fingerprint(turn.text[start:end]) == wanted:
                others = [source for source in claim.sources if source.turn_id != turn.id]
                return replace(
                    claim,
                    text=turn.text[start:end],
                    origin=Origin.USER_STATED,
                    vouched_by=turn.id,
                    valid_from=min(turn.said_at, tx.now()),
                    sources=(turn.source((start, end)), *others),
                    notes=(*claim.notes, "the user said this sentence"),
                )
    return claim
