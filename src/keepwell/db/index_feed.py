"""Queries that fill the cached index, and that read its nominees back in their present state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from keepwell.db import records, sessions, shadows, vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.record import Origin, Record
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn

_CHANGED = """
tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND change > %(after)s AND change <= %(upto)s
"""
_CHANGED_TURNS = f"""
SELECT id::text, session_id, role, coalesce(name, agent) AS speaker, text, said_at, encoder,
    passages, ARRAY(SELECT keepwell.packed(e) FROM unnest(embeddings) e) AS vectors
FROM keepwell.turns WHERE {_CHANGED} AND expires_at IS NULL AND role <> 'system' AND text <> ''
ORDER BY change, session_id, position
"""
_CHANGED_RECORDS = f"""
SELECT id::text, text, origin, valid_from, encoder, keepwell.packed(embedding) AS vector,
    was_durable AND stage IN ('durable', 'expired') AS recallable
FROM keepwell.records WHERE {_CHANGED} ORDER BY created_at, id
"""
# A turn is no side door to a record that was taken out of force.
_OPEN_TURNS = f"""
SELECT {sessions.TURN_COLUMNS} FROM keepwell.turns t
WHERE t.tenant_id = %(tenant)s AND t.id = ANY (%(ids)s::uuid[])
  AND coalesce(t.said_at <= %(as_of)s, true)
  AND NOT EXISTS (
      SELECT FROM keepwell.sources s JOIN keepwell.records r
        ON (r.tenant_id, r.scope_id, r.id) = (s.tenant_id, s.record_scope_id, s.record_id)
      WHERE s.tenant_id = t.tenant_id AND s.turn_id = t.id
        AND (r.was_durable OR r.stage = 'rejected')
        AND CASE WHEN %(as_of)s::timestamptz IS NULL THEN NOT {records.IN_FORCE}
                 ELSE NOT keepwell.held_at(r, %(as_of)s) END
  )
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """What the index needs of a turn or a record. A record has an `origin`, a turn a `role`."""

    id: str
    text: str
    said_at: datetime
    encoder: str | None
    passages: Sequence[Span]
    vectors: list[Floats]
    recallable: bool = True
    origin: Origin | None = None
    role: Role | None = None
    session_id: str | None = None
    speaker: str | None = None


def changes(tx: Transaction, scope_id: int, after: int, upto: int) -> Iterator[Entry]:
    """The rows of a scope that were last changed between two readings of its counter."""
    window = {"scope_id": scope_id, "after": after, "upto": upto}
    for row in tx.rows(_CHANGED_TURNS, **window):
        yield Entry(
            id=row["id"],
            text=row["text"],
            said_at=row["said_at"],
            encoder=row["encoder"],
            passages=vectors.pair_up(row["passages"]),
            vectors=[vectors.unpack(vector) for vector in row["vectors"]],
            role=Role(row["role"]),
            session_id=row["session_id"],
            speaker=row["speaker"],
        )
    for row in tx.rows(_CHANGED_RECORDS, **window):
        yield Entry(
            id=row["id"],
            text=row["text"],
            said_at=row["valid_from"],
            encoder=row["encoder"],
            passages=[(0, len(row["text"]))] if row["vector"] else [],
            vectors=[vectors.unpack(row["vector"])] if row["vector"] else [],
            recallable=row["recallable"],
            origin=Origin(row["origin"]),
        )


def recallable_records(tx: Transaction, ids: list[str], as_of: datetime | None) -> list[Record]:
    """Those of `ids` that are in force, or were at `as_of`."""
    if not ids:
        return []
    holds = records.IN_FORCE if as_of is None else "keepwell.held_at(r, %(as_of)s)"
    found = records.where(tx, f"r.id = ANY (%(ids)s::uuid[]) AND {holds}", ids=ids, as_of=as_of)
    return shadows.unshadowed(tx, found, as_of)


def recallable_turns(tx: Transaction, ids: list[str], as_of: datetime | None) -> list[Turn]:
    """Those of `ids` that still exist and may be shown."""
    rows = tx.rows(_OPEN_TURNS, ids=ids, as_of=as_of) if ids else []
    return [sessions.to_turn(tx, row) for row in rows]
