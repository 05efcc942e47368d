"""Which records a narrower scope overrides."""

from datetime import datetime

from keepwell.db.transaction import Transaction
from keepwell.domain.record import Record

# A record gives way to one in a narrower scope, of no less authority, that says otherwise.
_SHADOWED = """
SELECT wide.id::text
FROM keepwell.records wide
JOIN keepwell.scopes wide_scope USING (tenant_id, scope_id)
JOIN keepwell.records narrow ON narrow.tenant_id = wide.tenant_id
JOIN keepwell.scopes narrow_scope
  ON (narrow_scope.tenant_id, narrow_scope.scope_id) = (narrow.tenant_id, narrow.scope_id)
WHERE wide.tenant_id = %(tenant)s AND wide.id = ANY (%(ids)s::uuid[])
  AND narrow_scope.labels <> wide_scope.labels AND narrow_scope.labels @> wide_scope.labels
  AND keepwell.authority(narrow) >= keepwell.authority(wide)
  AND keepwell.in_force(narrow, coalesce(%(as_of)s, statement_timestamp()))
  AND (narrow.key = wide.key OR narrow.fingerprint = wide.fingerprint OR (narrow.id, wide.id) IN (
      SELECT record_id, target_id FROM keepwell.links
      WHERE tenant_id = %(tenant)s AND kind = 'shadows'
  ))
"""


def unshadowed(tx: Transaction, found: list[Record], as_of: datetime | None) -> list[Record]:
    """`found` less those that a narrower scope overrides for this handle."""
    wider = [record.id for record in found if record.scope != tx.scope]
    if not wider or tx.look_down:
        return found
    hidden = {row["id"] for row in tx.rows(_SHADOWED, ids=wider, as_of=as_of)}
    return [record for record in found if record.id not in hidden]
