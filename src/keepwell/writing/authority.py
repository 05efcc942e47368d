"""The authority step: tying a claim to its evidence, and finding whose word it really is."""

from dataclasses import replace

from keepwell.db import sessions
from keepwell.db.transaction import Transaction
from keepwell.domain.errors import PolicyError
from keepwell.domain.record import Origin, Source
from keepwell.domain.text import fingerprint
from keepwell.writing.claim import Claim


def establish(tx: Transaction, claim: Claim) -> Claim:
    """The claim with its sources resolved."""
    if claim.origin is Origin.IMPORTED and sessions.buried_digests(tx, [fingerprint(claim.text)]):
        raise PolicyError("This memory was erased, so it is not imported again. State it anew.")
    return replace(claim, sources=tuple(_resolved(tx, source) for source in claim.sources))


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
