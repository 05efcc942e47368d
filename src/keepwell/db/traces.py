"""Writing and reading the traces of recalls, and noting which records were used."""

from collections.abc import Sequence
from typing import Any

from psycopg.types.json import Json, Jsonb

from keepwell.db.transaction import Transaction
from keepwell.domain.hit import Layer, LeftOut
from keepwell.domain.trace import Trace, TracedHit

QUERY_CHARS = 2000  # untrace_turns() knows this too.

# Deletions hold the user's write lock.
_WAIT_FOR_DELETIONS = """
SELECT set_config('synchronous_commit', 'off', true),
    pg_advisory_xact_lock_shared(hashtextextended(%(user)s, %(tenant)s))
"""
_INSERT = """
INSERT INTO keepwell.traces (tenant_id, scope_id, labels, at, session_id, query, mentions, details)
SELECT %(tenant)s, scope_id, %(labels)s, now() - age * interval '1 second', session_id, query,
    mentions, details
FROM json_to_recordset(%(traces)s) AS new (
    scope_id bigint, age float8, session_id text, query text, mentions uuid[], details json
)
WHERE now() - age * interval '1 second' >= (SELECT keepwell.traces_kept_since())
  AND NOT keepwell.in_pause(now() - age * interval '1 second')
  AND coalesce(session_id, '') NOT IN (
      SELECT session_id FROM keepwell.sessions WHERE tenant_id = %(tenant)s AND temporary
  ) AND query NOT IN (
      SELECT left(text, %(chars)s) FROM keepwell.turns
      WHERE tenant_id = %(tenant)s AND expires_at IS NOT NULL
  )
"""
_NOTE_USES = """
INSERT INTO keepwell.record_uses
SELECT tenant_id, scope_id, id, now() FROM keepwell.records
WHERE tenant_id = %(tenant)s AND id = ANY (%(ids)s::uuid[]) ORDER BY scope_id, id
ON CONFLICT (tenant_id, scope_id, record_id) DO UPDATE SET used_at = excluded.used_at
"""
_LATEST = """
SELECT id::text, at, query, labels AS scope, session_id, details FROM keepwell.traces
WHERE tenant_id = %(tenant)s AND (%(record)s::text IS NULL OR %(record)s = ANY (mentions::text[]))
ORDER BY at DESC LIMIT %(limit)s
"""


def settled_generations(tx: Transaction) -> set[str]:
    """The generations of the visible scopes, which none of the user's deletions can now end."""
    tx.rows(_WAIT_FOR_DELETIONS, user=tx.user)
    query = "SELECT generation::text FROM keepwell.scopes WHERE tenant_id = %(tenant)s"
    return {f"{tx.epoch} {row['generation']}" for row in tx.rows(query)}


def insert(tx: Transaction, traces: Sequence[dict[str, Any]]) -> None:
    """Store those that the policy keeps and that belong to no temporary session."""
    tx.rows(_INSERT, labels=Jsonb(tx.scope), traces=Json(traces), chars=QUERY_CHARS)


def drop_old(tx: Transaction) -> None:
    """Delete the visible traces that are past the policy's limit."""
    tx.rows("SELECT keepwell.drop_old_traces()")


def note_uses(tx: Transaction, record_ids: list[str]) -> None:
    if record_ids:
        tx.rows(_NOTE_USES, ids=record_ids)


def latest(tx: Transaction, record_id: str | None, limit: int) -> list[Trace]:
    rows = tx.rows(_LATEST, record=record_id, limit=limit)
    return [_to_trace(row.pop("details"), row) for row in rows]


def of_session(tx: Transaction, session: str) -> list[Trace]:
    rows = tx.rows(
        "SELECT id::text, at, query, labels AS scope, session_id, details FROM keepwell.traces"
        " WHERE tenant_id = %(tenant)s AND session_id = %(session)s ORDER BY at",
        session=session,
    )
    return [_to_trace(row.pop("details"), row) for row in rows]


def _to_trace(details: dict[str, Any], row: dict[str, Any]) -> Trace:
    details["hits"] = [TracedHit(**hit | {"layer": Layer(hit["layer"])}) for hit in details["hits"]]
    details["left_out"] = [LeftOut(**item) for item in details["left_out"]]
    return Trace(**row, **details)
