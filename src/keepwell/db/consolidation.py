"""Queries on the turns that wait for consolidation, and on those that were taken back."""

from collections.abc import Collection
from dataclasses import dataclass

from keepwell.db import records, vectors
from keepwell.db.sessions import TURN_COLUMNS, to_turn
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn

_BACKLOG = """
SELECT s.scope_id, s.session_id, coalesce(m.position, 0) AS done, s.last_position AS last
FROM keepwell.sessions s LEFT JOIN keepwell.consolidation_marks m
  ON (m.tenant_id, m.scope_id, m.session_id) = (s.tenant_id, s.scope_id, s.session_id)
 AND m.built_in = %(built_in)s
WHERE s.tenant_id = %(tenant)s AND NOT s.temporary AND s.last_position > coalesce(m.position, 0)
ORDER BY (
    SELECT said_at FROM keepwell.turns t
    WHERE (t.tenant_id, t.scope_id, t.session_id) = (s.tenant_id, s.scope_id, s.session_id)
      AND t.position > coalesce(m.position, 0)
    ORDER BY t.position LIMIT 1
), s.created_at
"""
_IN_SESSION = """
t.tenant_id = %(tenant)s AND t.scope_id = %(scope_id)s AND t.session_id = %(session)s
AND t.expires_at IS NULL
"""
# Of a tool's output, only enough is read to tell whether it failed.
_COLUMNS = TURN_COLUMNS.replace(
    "t.text",
    "CASE WHEN t.role = 'tool' THEN left(t.text, 500) || right(t.text, 500) ELSE t.text END"
    " AS text",
)
_TURNS = f"""
SELECT {_COLUMNS}, CASE
    WHEN t.role = 'user' AND t.encoder = %(encoder)s AND cardinality(t.embeddings) = 1
    THEN keepwell.packed(t.embeddings[1]) END AS packed
FROM keepwell.turns t WHERE {_IN_SESSION} AND t.position > %(after)s AND t.position <= %(last)s
ORDER BY t.position
"""
_ADVANCE = """
INSERT INTO keepwell.consolidation_marks AS m
SELECT tenant_id, scope_id, session_id, %(built_in)s, %(last)s FROM keepwell.sessions
WHERE (tenant_id, scope_id, session_id) = (%(tenant)s, %(scope_id)s, %(session)s)
ON CONFLICT (tenant_id, scope_id, session_id, built_in)
DO UPDATE SET position = excluded.position WHERE m.position = %(done)s
RETURNING 1
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnRange:
    """The turns of one session from after position `done` up to `last`."""

    scope_id: int
    scope: Scope
    session_id: str
    built_in: bool
    done: int
    last: int


def backlog(tx: Transaction, built_in: bool) -> list[TurnRange]:
    """What is unread in each lasting session, in the order in which it was said."""
    return [
        TurnRange(scope=tx.labels_of(row["scope_id"]), built_in=built_in, **row)
        for row in tx.rows(_BACKLOG, built_in=built_in)
    ]


def read(
    tx: Transaction, turn_range: TurnRange, lead_in: int, encoder: str
) -> tuple[list[Turn], dict[str, Floats]]:
    """The turns, with `lead_in` earlier ones, and the stored vectors of short user turns."""
    after = turn_range.done - lead_in
    rows = tx.rows(_TURNS, **_of(turn_range), after=after, last=turn_range.last, encoder=encoder)
    stored = {row["id"]: vectors.unpack(row["packed"]) for row in rows if row["packed"]}
    return [to_turn(tx, row) for row in rows], stored


def still_stored(tx: Transaction, turn_range: TurnRange, turn_ids: Collection[str]) -> set[str]:
    query = f"SELECT id::text FROM keepwell.turns t WHERE {_IN_SESSION} AND id = ANY (%(ids)s)"
    return {row["id"] for row in tx.rows(query, **_of(turn_range), ids=list(turn_ids))}


def advance(tx: Transaction, turn_range: TurnRange) -> bool:
    """Mark the range as read. False if another run got there first, or the session is gone."""
    values = {"built_in": turn_range.built_in, "done": turn_range.done, "last": turn_range.last}
    return bool(tx.rows(_ADVANCE, **_of(turn_range), **values))


def records_from(tx: Transaction, turn: Turn) -> list[Record]:
    """The records, in force or waiting, that cite an earlier turn of this turn's session."""
    return records.where(
        tx,
        f"{records.STAGE} IN ('observed', 'proposed', 'durable') AND r.valid_to IS NULL"
        " AND r.id = ANY (ARRAY("
        "   SELECT s.record_id FROM keepwell.sources s WHERE s.tenant_id = %(tenant)s"
        "   AND s.turn_id = ANY (ARRAY(SELECT t.id FROM keepwell.turns t"
        "       WHERE t.tenant_id = %(tenant)s AND t.scope_id = ANY (%(scopes)s)"
        "       AND t.session_id = %(session)s AND t.position < %(position)s))))",
        scopes=[scope.id for scope in tx.visible if scope.labels == turn.scope],
        session=turn.session_id,
        position=turn.position,
    )


def records_citing(tx: Transaction, turn_ids: Collection[str]) -> list[Record]:
    """The records that cite these turns and are, or once were, in force."""
    return records.where(
        tx,
        "r.was_durable AND r.id = ANY (ARRAY(SELECT record_id FROM keepwell.sources"
        " WHERE tenant_id = %(tenant)s AND turn_id = ANY (%(ids)s::uuid[])))",
        ids=list(turn_ids),
    )


def summaries_before(tx: Transaction, turn: Turn, other_sessions: Collection[str]) -> list[Turn]:
    """The summaries earlier in this turn's session, and those of `other_sessions`."""
    rows = tx.rows(
        f"SELECT {TURN_COLUMNS} FROM keepwell.turns t WHERE t.tenant_id = %(tenant)s"
        " AND t.scope_id = ANY (%(scopes)s) AND t.session_id = ANY (%(sessions)s)"
        " AND t.role = 'summary' AND t.expires_at IS NULL"
        " AND CASE WHEN t.session_id = %(session)s THEN t.position < %(position)s"
        "     ELSE t.said_at <= %(said_at)s END",
        scopes=[scope.id for scope in tx.visible],
        sessions=[turn.session_id, *other_sessions],
        session=turn.session_id,
        position=turn.position,
        said_at=turn.said_at,
    )
    return [to_turn(tx, row) for row in rows]


def add_reversals(tx: Transaction, turn_ids: Collection[str], by: Turn) -> None:
    tx.rows(
        "INSERT INTO keepwell.reversals SELECT tenant_id, scope_id, id, %(by)s, %(run)s"
        " FROM keepwell.turns WHERE tenant_id = %(tenant)s AND scope_id = ANY (%(scopes)s)"
        " AND id = ANY (%(ids)s::uuid[]) ON CONFLICT DO NOTHING",
        scopes=[scope.id for scope in tx.visible],
        ids=list(turn_ids),
        by=by.id,
        run=tx.run_id,
    )


def reversed_by(tx: Transaction, turn_ids: Collection[str]) -> dict[str, str | None]:
    """For each of these turns that was taken back, the message that did so, if it is visible."""
    rows = tx.rows(
        "SELECT r.turn_id::text, t.message_id FROM keepwell.reversals r"
        " LEFT JOIN keepwell.turns t ON (t.tenant_id, t.id) = (r.tenant_id, r.by_turn_id)"
        " WHERE r.tenant_id = %(tenant)s AND r.turn_id = ANY (%(ids)s::uuid[])",
        ids=list(turn_ids),
    )
    return {row["turn_id"]: row["message_id"] for row in rows}


def _of(turn_range: TurnRange) -> dict[str, object]:
    return {"scope_id": turn_range.scope_id, "session": turn_range.session_id}
