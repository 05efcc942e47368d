"""Which records a narrower scope overrides."""

from datetime import datetime

from keepwell.db.transaction import Transaction
from keepwell.domain.record import Record

_SHADOWED = "SELECT keepwell.shadowed(%(tenant)s, %(ids)s::uuid[], %(as_of)s)::text[]"


def unshadowed(tx: Transaction, found: list[Record], as_of: datetime | None) -> list[Record]:
    """`found` less those that a narrower scope overrides for this handle."""
    wider = [record.id for record in found if record.scope != tx.scope]
    if not wider or tx.look_down:
        return found
    hidden = set(tx.value(_SHADOWED, ids=wider, as_of=as_of))
    return [record for record in found if record.id not in hidden]
