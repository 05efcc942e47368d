"""The conflict check: what a statement does to the records that are in force."""

from dataclasses import dataclass, field
from datetime import datetime

from keepwell.db import record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Record
from keepwell.domain.scope import covers
from keepwell.domain.text import fingerprint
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
    tx: Transaction,
    claim: Claim,
    said_at: datetime,
    embedding: Embedding | None,
    *,
    reviewing: str | None = None,
) -> Settlement:
    """Weigh a claim against each rival, by authority, then scope, then source time.

    `reviewing` is the claim's own record, when a person is deciding on it.
    """
    settlement = Settlement()
    rivals = {rival.id: (rival, "as asked") for rival in _named_rivals(tx, claim, reviewing)}
    for neighbour in records.neighbours(tx, claim.key, [], embedding, said_at):
        if claim.key and neighbour.key == claim.key and neighbour.id != reviewing:
            rivals.setdefault(neighbour.id, (neighbour, "it has the same key"))
    for rival, ground in rivals.values():
        _weigh(tx, settlement, claim, said_at, rival, ground)
    if settlement.replaces and not reviewing and tx.policy.conflicts.on_change == "review":
        settlement.blocker = f"replacing {settlement.replaces[0].id} needs review"
    return settlement


def text_columns(text: str, embedding: Embedding | None) -> dict[str, object]:
    """A record's text, and all that is derived from it for finding its twins and rivals."""
    derived = {"fingerprint": fingerprint(text), **record_writes.embedding_columns(embedding)}
    return {"text": text, **derived}


def _named_rivals(tx: Transaction, claim: Claim, reviewing: str | None) -> list[Record]:
    """Those in `supersedes`. While a record waited for review, some may have ended."""
    if reviewing:
        return [rival for rival in records.by_id(tx, claim.supersedes) if rival.holds]
    named = [records.get(tx, record_id) for record_id in claim.supersedes]
    if ended := [rival.id for rival in named if not rival.holds]:
        raise InvalidInput(f"Record {ended[0]} is not in force. Supersede the one that is.")
    return named


def _weigh(
    tx: Transaction,
    settled: Settlement,
    claim: Claim,
    said_at: datetime,
    rival: Record,
    ground: str,
) -> None:
    lead = claim.origin.authority - rival.authority
    is_named = rival.id in claim.supersedes
    elsewhere = f"{rival.id} in the scope of {' and '.join(rival.scope) or 'everyone'}"
    if lead < 0 or (lead == 0 and claim.vouched_by):
        settled.blocker = (
            f"it conflicts with {rival.id}, which a model or an import cannot displace"
        )
    elif rival.scope == claim.scope or is_named or (lead > 0 and covers(claim.scope, rival.scope)):
        if lead == 0 and not is_named and rival.valid_from > said_at:
            newer = filter(None, (settled.outdated_by, rival))
            settled.outdated_by = min(newer, key=lambda record: record.valid_from)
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
