"""The conflict check: what a statement does to the records that are in force."""

from dataclasses import dataclass, field
from datetime import datetime

from keepwell.db import record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.record import Record
from keepwell.domain.scope import covers, describe
from keepwell.writing.claim import Claim


@dataclass(slots=True)
class Settlement:
    """What would happen if a statement came into force. With a `blocker`, it has to wait."""

    replaces: list[Record] = field(default_factory=list)
    disputes: list[Record] = field(default_factory=list)
    shadows: list[Record] = field(default_factory=list)
    shadowed_by: list[Record] = field(default_factory=list)
    outdated_by: Record | None = None
    blocker: str | None = None
    reasons: list[str] = field(default_factory=list)


def settle(
    tx: Transaction, claim: Claim, said_at: datetime, embedding: Embedding | None
) -> Settlement:
    """Weigh a claim against each rival, by authority, then scope, then source time."""
    settlement = Settlement()
    rivals = {rival.id: (rival, "as asked") for rival in _named_rivals(tx, claim)}
    for neighbour in records.neighbours(tx, claim.key, [], embedding):
        if claim.key and neighbour.key == claim.key:
            rivals.setdefault(neighbour.id, (neighbour, "it has the same key"))
    for rival, ground in rivals.values():
        _weigh(tx, settlement, claim, said_at, rival, ground)
    return settlement


def _named_rivals(tx: Transaction, claim: Claim) -> list[Record]:
    return [records.get(tx, record_id) for record_id in claim.supersedes]


def _weigh(
    tx: Transaction,
    settled: Settlement,
    claim: Claim,
    said_at: datetime,
    rival: Record,
    ground: str,
) -> None:
    lead = claim.origin.authority - rival.origin.authority
    is_named = rival.id in claim.supersedes
    elsewhere = f"{rival.id} in {describe(rival.scope)}"
    if lead < 0:
        settled.blocker = f"it conflicts with {rival.id}, which is {rival.origin}"
    elif rival.scope == claim.scope or is_named or (lead > 0 and covers(claim.scope, rival.scope)):
        if lead == 0 and not is_named and rival.valid_from > said_at:
            settled.outdated_by = rival
            settled.reasons.append(f"kept as history: {rival.id} is newer, and {ground}")
        elif rival.scope == claim.scope or record_writes.may_edit(tx, rival.scope):
            settled.replaces.append(rival)
            settled.reasons.append(f"replaces {rival.id}: {ground}")
        else:
            settled.blocker = f"replacing {elsewhere} needs review"
    elif covers(rival.scope, claim.scope):
        settled.shadows.append(rival)
        settled.reasons.append(f"overrides {elsewhere}, which still holds in other scopes")
    elif covers(claim.scope, rival.scope):
        settled.shadowed_by.append(rival)
        settled.reasons.append(f"{elsewhere} is narrower, and still holds there")
    else:
        settled.disputes.append(rival)
        settled.reasons.append(f"conflicts with {elsewhere}: {ground}")
