"""Statements that make and change records. The database adds the revision to each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from enum import Enum
from uuid import uuid4

from psycopg import sql
from psycopg.types.json import Jsonb

from keepwell.db import vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import AccessDenied
from keepwell.domain.record import Origin, Source
from keepwell.domain.scope import Scope

_ADD_SOURCE = """
INSERT INTO keepwell.sources (
    tenant_id, scope_id, record_scope_id, record_id, turn_id, session_id, message_id, path, url,
    version, quote, span, speaker, said_at
)
SELECT tenant_id, %(scope_id)s, scope_id, id, %(turn_id)s, %(session_id)s, %(message_id)s, %(path)s,
    %(url)s, %(version)s, %(quote)s, %(span)s, %(speaker)s, %(said_at)s
FROM keepwell.records WHERE tenant_id = %(tenant)s AND id = %(record_id)s
"""
_ADD_LINK = """
INSERT INTO keepwell.links
SELECT r.tenant_id, r.scope_id, r.id, target.scope_id, target.id, %(kind)s
FROM keepwell.records r JOIN keepwell.records target USING (tenant_id)
WHERE tenant_id = %(tenant)s AND r.id = %(record_id)s AND target.id = %(target_id)s
ON CONFLICT DO NOTHING
"""
_DROP_LINKS = """
DELETE FROM keepwell.links
WHERE tenant_id = %(tenant)s AND kind IN ('contradicts', 'shadows')
  AND %(id)s IN (record_id, target_id) AND NOT ARRAY[record_id, target_id] && %(kept)s::uuid[]
RETURNING kind, record_id::text, target_id::text
"""
_CLEAR_CONFLICTS = """
WITH pairs AS (
    SELECT pair.* FROM keepwell.links,
        LATERAL (VALUES (record_id, target_id), (target_id, record_id)) AS pair (one, other)
    WHERE tenant_id = %(tenant)s AND kind = 'contradicts'
)
UPDATE keepwell.records r
SET status = 'active', last_action = 'unflagged', last_reason = 'what it contradicted has ended'
WHERE tenant_id = %(tenant)s AND status = 'conflicted' AND stage = 'durable'
  AND id = ANY (%(freed)s::uuid[] || ARRAY(
      SELECT one FROM pairs WHERE other = ANY (%(ended)s::uuid[])
  ))
  AND NOT EXISTS (
      SELECT FROM pairs JOIN keepwell.records o ON (o.tenant_id, o.id) = (r.tenant_id, other)
      WHERE one = r.id AND keepwell.in_force(o, clock_timestamp())
  )
"""


def insert(tx: Transaction, scope_id: int, **columns: object) -> str:
    """Add a record that is not yet in force, and give its id."""
    record_id = str(uuid4())
    values = _adapted({**columns, "id": record_id, "scope_id": scope_id, "tenant_id": tx.tenant})
    query = sql.SQL("INSERT INTO keepwell.records ({}) VALUES ({})").format(
        sql.SQL(", ").join(map(sql.Identifier, values)),
        sql.SQL(", ").join(map(sql.Placeholder, values)),
    )
    tx.rows(query.as_string(), **values)
    return record_id


def update(tx: Transaction, record_id: str, action: str, reason: str, **columns: object) -> None:
    """Change a record, saying why. Raises where a policy would make the change a silent no-op."""
    values = _adapted({**columns, "last_action": action, "last_reason": reason})
    changes = (sql.SQL("{} = {}").format(sql.Identifier(c), sql.Placeholder(c)) for c in values)
    query = sql.SQL(
        "UPDATE keepwell.records SET {} WHERE tenant_id = %(tenant)s AND id = %(id)s RETURNING 1"
    ).format(sql.SQL(", ").join(changes))
    if not tx.rows(query.as_string(), id=record_id, **values):
        raise AccessDenied(denial(tx, record_id))


def withdraw(tx: Transaction, record_ids: Sequence[str], action: str, reason: str) -> set[str]:
    """Revoke these records, or reject those that were never in force. Gives the ids it changed."""
    rows = tx.rows(
        "UPDATE keepwell.records SET last_action = %(action)s, last_reason = %(reason)s,"
        " stage = CASE WHEN was_durable THEN 'revoked' ELSE 'rejected' END"
        " WHERE tenant_id = %(tenant)s AND id = ANY (%(ids)s::uuid[]) RETURNING id::text",
        ids=list(record_ids),
        action=action,
        reason=reason,
    )
    return {row["id"] for row in rows}


def denial(tx: Transaction, record_id: str) -> str:
    return (
        f"The role {tx.role!r} may not change record {record_id}."
        " Use a key that may approve in its scope."
    )


def embedding_columns(embedding: Embedding | None) -> dict[str, str | None]:
    """What `insert` and `update` need in order to store `embedding`."""
    if embedding is None:
        return {"encoder": None, "embedding": None}
    return {"encoder": embedding.encoder, "embedding": vectors.literal(embedding.vectors[0])}


def may_edit(tx: Transaction, scope: Scope) -> bool:
    """Whether `update` works on records of `scope`."""
    return tx.may("approve", scope) or ("user" in scope and tx.may("write", scope))


def review_reason(
    tx: Transaction, origin: Origin, kind: str, pinned: bool, scope: Scope
) -> str | None:
    """Why the stored policy keeps such a record waiting, if it does."""
    reason: str | None = tx.value(
        "SELECT keepwell.review_reason(%(origin)s, %(kind)s, %(pinned)s, %(scope)s)",
        origin=origin.value,
        kind=kind,
        pinned=pinned,
        scope=Jsonb(scope),
    )
    return reason


def promote(
    tx: Transaction,
    record_id: str,
    action: str,
    reason: str,
    *,
    replaces: Sequence[str] = (),
    disputes: Sequence[str] = (),
) -> None:
    """Put a record in force, retiring those it `replaces` and flagging those it `disputes`."""
    tx.rows(
        "SELECT keepwell.promote(%(id)s, %(replaces)s, %(disputes)s, %(action)s, %(reason)s)",
        id=record_id,
        replaces=list(replaces),
        disputes=list(disputes),
        action=action,
        reason=reason,
    )


def add_sources(tx: Transaction, record_id: str, scope_id: int, sources: Iterable[Source]) -> None:
    """Cite `sources`, which only those who read `scope_id` will see."""
    shared = {"record_id": record_id, "scope_id": scope_id}
    tx.run_many(
        _ADD_SOURCE, ({**asdict(s), **shared, "span": s.span and list(s.span)} for s in sources)
    )


def add_link(tx: Transaction, record_id: str, kind: str, target_id: str) -> None:
    tx.rows(_ADD_LINK, record_id=record_id, kind=kind, target_id=target_id)


def drop_links(tx: Transaction, record_id: str, *, but_for: Sequence[str]) -> None:
    """End a record's contradictions and overrides, and the flags that rested on them alone."""
    dropped = tx.rows(_DROP_LINKS, id=record_id, kept=list(but_for))
    disputes = [link for link in dropped if link["kind"] == "contradicts"]
    if freed := [link[end] for link in disputes for end in ("record_id", "target_id")]:
        tx.rows(_CLEAR_CONFLICTS, ended=[], freed=freed)


def contradicted_by(tx: Transaction, record_id: str) -> set[str]:
    """The records that have been flagged together with this one."""
    rows = tx.rows(
        "SELECT record_id::text, target_id::text FROM keepwell.links WHERE tenant_id = %(tenant)s"
        " AND kind = 'contradicts' AND %(id)s IN (record_id, target_id)",
        id=record_id,
    )
    return {one for row in rows for one in row.values()} - {record_id}


def close_validity(tx: Transaction, record_id: str) -> None:
    """Note when a record held, before a restore gives it a new start."""
    tx.rows(
        "UPDATE keepwell.records SET earlier_validity = earlier_validity + tstzmultirange("
        "  tstzrange(valid_from, greatest(valid_from, least(valid_to, expires_at, now()))))"
        " WHERE tenant_id = %(tenant)s AND id = %(id)s",
        id=record_id,
    )


def clear_settled_conflicts(tx: Transaction, ended: Sequence[str]) -> None:
    """Unflag the records whose every contradiction has ended, as far as this key may."""
    tx.rows(_CLEAR_CONFLICTS, ended=list(ended), freed=[])


def _adapted(columns: Mapping[str, object]) -> dict[str, object]:
    def adapt(value: object) -> object:
        if isinstance(value, Enum):
            return value.value
        return Jsonb(value) if isinstance(value, dict) else value

    return {name: adapt(value) for name, value in columns.items()}
