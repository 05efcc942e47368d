"""What recurs across sessions, and the links between a new record and its neighbours."""

from dataclasses import replace

from keepwell.consolidation.extraction import Extracted
from keepwell.consolidation.words import content_words, is_negated
from keepwell.db import links, record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.consolidation import LinkKind
from keepwell.domain.embedding import Embedding
from keepwell.domain.lifecycle import WAITING, Stage
from keepwell.domain.record import Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.text import fingerprint
from keepwell.writing.claim import Claim
from keepwell.writing.pipeline import write
from keepwell.writing.screen import screen

_RELATED = 0.5
_SAME_POINT = 0.75
_MAX_LINKS = 3
_RECURS = "it was said in more than one session"

Neighbours = list[tuple[Record, float]]


def near(tx: Transaction, embedding: Embedding | None) -> Neighbours:
    """The records close enough in meaning to be linked, closest first."""
    found = links.nearest(tx, embedding, _RELATED, waiting=True) if embedding else []
    return [(record, cosine) for record, cosine in found if not is_task_scope(record.scope)]


def recur(tx: Transaction, claim: Claim, finding: Extracted, around: Neighbours) -> Record | None:
    """The proposal that an observation becomes if another session has made the same point."""
    alike = [record for record, cosine in around if _agree(claim.text, record.text, cosine)]
    echoes = [record for record in alike if record.stage in WAITING and record.scope == claim.scope]
    earlier = [source for record in echoes for source in record.sources if source.turn_id]
    if any(record.holds for record in alike):
        return None
    if all(source.session_id == finding.turn.session_id for source in earlier):
        return None
    sources = tuple(dict.fromkeys([*screen(claim, tx.policy).sources, *earlier]))
    waiting = [record for record in echoes if record.stage is Stage.PROPOSED]
    twins = [record for record in echoes if fingerprint(record.text) == fingerprint(claim.text)]
    if not waiting and not twins:
        worded = {"worded_in": finding.turn.id}
        pattern = replace(claim, observed=False, hold=_RECURS, sources=sources, metadata=worded)
        proposal = write(tx, pattern, finding.embedding).record
        if proposal.stage is not Stage.PROPOSED:
            return None
    else:
        proposal = (waiting or twins)[0]
        unseen = [source for source in sources if source not in proposal.sources]
        record_writes.add_sources(tx, proposal.id, tx.open_scope("write", claim.scope), unseen)
        if not waiting:
            lapses_at = tx.policy.expiry.lapses_at(tx.now(), None)
            record_writes.update(
                tx, proposal.id, "proposed", _RECURS, stage=Stage.PROPOSED, expires_at=lapses_at
            )
    for echo in echoes:
        if echo.id != proposal.id:
            record_writes.add_link(tx, proposal.id, LinkKind.DERIVED_FROM, echo.id)
    return records.get(tx, proposal.id)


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
    """Cosine alone takes "use npm" for "use pnpm", so one swapped word is a disagreement."""
    if cosine < _SAME_POINT or is_negated(one) != is_negated(other):
        return False
    mine, theirs = content_words(one), content_words(other)
    in_place = sum(a != b for a, b in zip(one.lower().split(), other.lower().split(), strict=False))
    is_swap = len(mine - theirs) == len(theirs - mine) == 1 and in_place == 1
    return not is_swap and len(mine & theirs) * 2 >= min(len(mine), len(theirs))
