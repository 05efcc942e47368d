"""Queries that list a user's conversations and records."""

from collections.abc import Collection
from datetime import datetime

from psycopg.types.json import Jsonb

from keepwell.db import records
from keepwell.db.transaction import Transaction
from keepwell.domain.filters import Filter
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.overview import SessionInfo
from keepwell.domain.record import Record

_TITLE_CHARS = 120
_SESSIONS = """
SELECT s.*, coalesce((
    SELECT left(t.text, %(title_chars)s) FROM keepwell.turns t
    WHERE (t.tenant_id, t.scope_id, t.session_id) = (%(tenant)s, s.scope_id, s.id)
      AND t.role = 'user'
    ORDER BY t.position LIMIT 1
), '') AS title FROM (
    SELECT scope_id, session_id AS id, max(agent) AS agent, count(*) AS turns,
        min(said_at) AS started_at, max(said_at) AS ended_at
    FROM keepwell.turns WHERE tenant_id = %(tenant)s AND expires_at IS NULL
    GROUP BY 1, 2
    HAVING max(said_at) >= coalesce(%(since)s::timestamptz, '-infinity')
       AND min(said_at) < coalesce(%(until)s::timestamptz, 'infinity')
    ORDER BY ended_at DESC, id LIMIT %(limit)s
) AS s ORDER BY ended_at DESC, id
"""
_LISTED = f"""
{records.STAGE} = ANY (%(stages)s) AND {records.STATUS} = ANY (%(statuses)s)
AND (NOT %(in_force)s OR {records.IN_FORCE})
AND (%(id)s::uuid IS NULL OR (r.created_at, r.id) > (%(created_at)s, %(id)s::uuid))
AND coalesce(r.kind = ANY (%(kinds)s::text[]), true)
AND r.valid_from >= coalesce(%(since)s::timestamptz, '-infinity')
AND r.valid_from < coalesce(%(until)s::timestamptz, 'infinity')
AND NOT EXISTS (
    SELECT FROM jsonb_each(%(metadata)s) AS wanted
    WHERE r.metadata -> wanted.key IS DISTINCT FROM wanted.value
)
AND (%(session)s::text IS NULL OR r.id IN (
    SELECT record_id FROM keepwell.sources
    WHERE tenant_id = %(tenant)s AND session_id = %(session)s
))
"""
_RANKED_IN_KIND = f"""
SELECT r.id::text, row_number() OVER (PARTITION BY r.kind ORDER BY r.valid_from DESC, r.id) AS rank
FROM keepwell.records r
WHERE r.tenant_id = %(tenant)s AND r.scope_id = ANY (%(scopes)s) AND {records.IN_FORCE}
"""


def sessions(tx: Transaction, period: Filter, limit: int | None) -> list[SessionInfo]:
    """The lasting conversations that overlap `period`, the latest first."""
    rows = tx.rows(
        _SESSIONS, since=period.since, until=period.until, limit=limit, title_chars=_TITLE_CHARS
    )
    return [SessionInfo(scope=tx.labels_of(row.pop("scope_id")), **row) for row in rows]


def records_after(
    tx: Transaction,
    after: tuple[datetime, str] | None,
    *,
    stages: Collection[Stage],
    statuses: Collection[Status],
    matching: Filter,
    session: str | None,
    size: int,
) -> list[Record]:
    """Up to `size` records that follow `after`, oldest first."""
    return records.where(
        tx,
        _LISTED,
        order="r.created_at, r.id LIMIT %(size)s",
        stages=[stage.value for stage in stages],
        statuses=[status.value for status in statuses],
        in_force=set(stages) == {Stage.DURABLE} and set(statuses) <= HOLDING,
        created_at=after and after[0],
        id=after and after[1],
        kinds=matching.kinds and list(matching.kinds),
        metadata=Jsonb(matching.metadata),
        since=matching.since,
        until=matching.until,
        session=session,
        size=size,
    )


def latest_of_each_kind(
    tx: Transaction, scope_ids: list[int], most: int
) -> tuple[list[Record], int]:
    """Up to `most` records in force of each kind, and how many others there are."""
    rows = tx.rows(_RANKED_IN_KIND, scopes=scope_ids)
    ids = [row["id"] for row in rows if row["rank"] <= most]
    return records.by_id(tx, ids), len(rows) - len(ids)
