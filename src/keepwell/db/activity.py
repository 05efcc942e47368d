"""Queries on what has lately been written and refused."""

from collections import Counter
from collections.abc import Collection
from datetime import date, datetime

from keepwell.db import records
from keepwell.db.transaction import Transaction
from keepwell.domain.record import Record

# Others' shared records are visible too, but are not this user's doing. `revision > 0` always
# holds, and admits the index on `created_at`.
_OWN = "r.tenant_id = %(tenant)s AND r.revision > 0 AND r.created_by = %(user)s"
_NEWLY_KEPT = f"""
r.id = ANY (ARRAY(
    SELECT latest.id FROM unnest(%(scopes)s::bigint[]) AS s (id), LATERAL (
        SELECT r.id, r.created_at FROM keepwell.records r
        WHERE r.scope_id = s.id AND {_OWN} AND {records.IN_FORCE}
        ORDER BY r.created_at DESC LIMIT %(size)s
    ) AS latest ORDER BY latest.created_at DESC LIMIT %(size)s
))
"""


def newly_kept(tx: Transaction, size: int) -> list[Record]:
    """The user's latest records in force, the newest first."""
    scopes = [scope.id for scope in tx.visible]
    return records.where(tx, _NEWLY_KEPT, scopes=scopes, size=size, user=tx.user)[::-1]


def written(tx: Transaction, since: datetime, scopes: Collection[int]) -> Counter[tuple[str, date]]:
    """How many records the user wrote in `scopes`, by origin and day in UTC."""
    rows = tx.rows(
        "SELECT origin, (created_at AT TIME ZONE 'UTC')::date AS day, count(*)"
        f" FROM keepwell.records r WHERE {_OWN} AND scope_id = ANY (%(scopes)s)"
        " AND created_at >= %(since)s GROUP BY 1, 2",
        since=since,
        user=tx.user,
        scopes=list(scopes),
    )
    return Counter({(row["origin"], row["day"]): row["count"] for row in rows})


def refused(tx: Transaction, since: datetime) -> Counter[date]:
    rows = tx.rows(
        "SELECT (at AT TIME ZONE 'UTC')::date AS day, count(*) FROM keepwell.refusals"
        " WHERE tenant_id = %(tenant)s AND at >= %(since)s GROUP BY 1",
        since=since,
    )
    return Counter({row["day"]: row["count"] for row in rows})
