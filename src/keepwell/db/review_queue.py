"""Queries on what awaits a person: proposals and conflicts."""

from keepwell.db import records
from keepwell.db.transaction import Transaction
from keepwell.domain.record import Record

# The conditions on the stored columns admit a small index.
_WAITING = f"""
r.stage IN ('observed', 'proposed') AND {records.STAGE} <> 'expired'
AND r.status IN ('active', 'stale', 'conflicted')
"""
_CONFLICTS = f"""
SELECT DISTINCT CASE WHEN o.id IS NULL THEN ARRAY[r.id]
        WHEN (r.valid_from, r.id) < (o.valid_from, o.id) THEN ARRAY[r.id, o.id]
        ELSE ARRAY[o.id, r.id] END::text[] AS ids,
    least(r.valid_from, o.valid_from) AS since
FROM keepwell.records r LEFT JOIN LATERAL (
    SELECT o.id, o.valid_from FROM (
        SELECT target_scope_id, target_id FROM keepwell.links
        WHERE (tenant_id, scope_id, record_id) = (r.tenant_id, r.scope_id, r.id)
          AND kind = 'contradicts'
        UNION ALL
        SELECT scope_id, record_id FROM keepwell.links WHERE kind = 'contradicts'
          AND (tenant_id, target_scope_id, target_id) = (r.tenant_id, r.scope_id, r.id)
    ) AS other (scope_id, id)
    JOIN keepwell.records o USING (scope_id, id)
    WHERE o.tenant_id = r.tenant_id AND keepwell.in_force(o, statement_timestamp())
) AS o ON true
WHERE r.tenant_id = %(tenant)s AND r.status = 'conflicted' AND {records.IN_FORCE}
ORDER BY since, ids
"""


def count_waiting(tx: Transaction) -> int:
    query = f"SELECT count(*) FROM keepwell.records r WHERE tenant_id = %(tenant)s AND {_WAITING}"
    return int(tx.value(query))


def waiting(tx: Transaction, start: int, size: int) -> list[Record]:
    """Proposals before what was merely observed, and the likeliest first."""
    order = "r.stage = 'observed', r.confidence DESC, r.created_at, r.id"
    order += " OFFSET %(start)s LIMIT %(size)s"
    return records.where(tx, _WAITING, order=order, start=start, size=size)


def conflicts(tx: Transaction) -> list[list[str]]:
    """The ids in each conflict, the older first. One stands alone if its rival is out of sight."""
    return [row["ids"] for row in tx.rows(_CONFLICTS)]
