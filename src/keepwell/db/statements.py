"""The bare wording of records, for a check that has to see all of them."""

from collections.abc import Collection
from typing import NamedTuple

from keepwell.db.records import IN_FORCE
from keepwell.db.transaction import Transaction


class Statement(NamedTuple):
    id: str
    text: str
    kind: str
    authority: int


def in_force(tx: Transaction, except_kinds: Collection[str]) -> list[Statement]:
    rows = tx.rows(
        "SELECT r.id::text, r.text, r.kind, keepwell.authority(r) FROM keepwell.records r"
        f" WHERE r.tenant_id = %(tenant)s AND {IN_FORCE} AND r.kind <> ALL (%(kinds)s)",
        kinds=list(except_kinds),
    )
    return [Statement(**row) for row in rows]
