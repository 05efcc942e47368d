"""What the user says again, and the links between a new record and its neighbours."""

from keepwell.db import links, record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.consolidation import LinkKind
from keepwell.domain.embedding import Embedding
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.text import fingerprint
from keepwell.language.comparison import restates
from keepwell.writing.claim import Claim
from keepwell.writing.screen import screen

SUGGESTED = "suggested"  # In the metadata of a proposal that only the classifier stands behind.

_RELATED = 0.5
_SAME_POINT = 0.75
_MAX_LINKS = 3

Neighbours = list[tuple[Record, float]]


def near(tx: Transaction, embedding: Embedding | None) -> Neighbours:
    """The records close enough in meaning to be linked, closest first."""
    found = links.nearest(tx, embedding, _RELATED, waiting=True) if embedding else []
    return [(record, cosine) for record, cosine in found if not is_task_scope(record.scope)]


def repeated_by(claim: Claim, around: Neighbours) -> Record | None:
    """The record in force, or else the suggestion, that already makes this claim's point."""
    alike = [record for record, cosine in around if _agree(claim.text, record.text, cosine)]
    waiting = (one for one in alike if is_suggestion(one) and one.scope == claim.scope)
    return next((one for one in alike if one.holds), None) or next(waiting, None)


def is_suggestion(record: Record) -> bool:
    return record.stage is Stage.PROPOSED and bool(record.metadata.get(SUGGESTED))


def raised(tx: Transaction, suggestion: Record, repeat: Claim) -> Record:
    """Add a repeat's source to a suggestion, and rank it higher. It still waits."""
    cited = {source.turn_id for source in suggestion.sources}
    if unseen := [one for one in screen(repeat, tx.policy).sources if one.turn_id not in cited]:
        record_writes.add_sources(tx, suggestion.id, tx.open_scope("write", repeat.scope), unseen)
        metadata = dict(suggestion.metadata)
        wording = fingerprint(suggestion.text)
        worded_in = [s.turn_id for s in suggestion.sources if fingerprint(s.quote or "") == wording]
        if worded_in and fingerprint(repeat.text) != wording:
            metadata.setdefault("worded_in", worded_in[0])  # Deleting that turn deletes it.
        doubt = (1 - suggestion.confidence) * (1 - repeat.settled_confidence)
        record_writes.update(
            tx,
            suggestion.id,
            "proposed",
            f"the user has said it {len(cited) + 1} times",
            confidence=round(1 - doubt, 2),
            metadata=metadata,
            expires_at=tx.policy.expiry.lapses_at(tx.now(), None),
        )
    return records.get(tx, suggestion.id)


def link(tx: Transaction, record: Record, around: Neighbours) -> None:
    """Link a new record to its closest neighbours in force, unless the write path has."""
    in_force = [(r, cosine) for r, cosine in around if r.holds and r.id not in record.supersedes]
    if not in_force:
        return
    linked = {link.other.id for link in links.of_record(tx, record.id)}
    for other, cosine in in_force[:_MAX_LINKS]:
        if other.id not in linked:
            agrees = _agree(record.text, other.text, cosine)
            kind = LinkKind.SUPPORTS if agrees else LinkKind.RELATED
            record_writes.add_link(tx, record.id, kind, other.id)


def _agree(one: str, other: str, cosine: float) -> bool:
    """Cosine alone takes "use npm" for "use pnpm", so the words have to agree too."""
    return cosine >= _SAME_POINT and restates(one, other)
