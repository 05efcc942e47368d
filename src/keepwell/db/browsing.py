"""Queries for a person who is looking through memory, by exact words and not by rank."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from keepwell.db import records, vectors
from keepwell.db.sessions import TURN_COLUMNS, to_turn
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn

_LASTING_TURNS = f"""
SELECT {TURN_COLUMNS} FROM keepwell.turns t WHERE t.tenant_id = %(tenant)s AND t.expires_at IS NULL
"""
_IN_SESSION = """
t.session_id = %(session)s AND t.scope_id = ANY (%(scopes)s) AND t.tenant_id = %(tenant)s
"""
_NEAR_AND_NOT_IN_FORCE = f"""
r.id = ANY (ARRAY(
    SELECT id FROM (
        SELECT r.id, keepwell.similarity(r.embedding, (SELECT %(vector)s::text::keepwell.embedding))
        FROM keepwell.records r
        WHERE r.tenant_id = %(tenant)s AND r.encoder = %(encoder)s AND NOT {records.IN_FORCE}
        ORDER BY 2 DESC LIMIT %(limit)s
    ) AS nearest WHERE similarity >= %(floor)s
))
"""


class Prompt(NamedTuple):
    id: str
    text: str
    said_at: datetime


def records_containing(tx: Transaction, words: str) -> list[Record]:
    return records.where(tx, "strpos(lower(r.text), lower(%(words)s)) > 0", words=words)


def turns_containing(tx: Transaction, words: str, limit: int | None) -> list[Turn]:
    """The latest turns that hold `words`, whatever their case."""
    rows = tx.rows(
        f"{_LASTING_TURNS} AND strpos(lower(t.text), lower(%(words)s)) > 0"
        " ORDER BY t.said_at DESC, t.position DESC LIMIT %(limit)s",
        words=words,
        limit=limit,
    )
    return [to_turn(tx, row) for row in rows]


def turns_around(tx: Transaction, turn_id: str, reach: int) -> list[Turn]:
    rows = tx.rows(
        f"{_LASTING_TURNS} AND (t.scope_id, t.session_id, t.position) IN ("
        "  SELECT scope_id, session_id, generate_series(position - %(reach)s, position + %(reach)s)"
        "  FROM keepwell.turns WHERE tenant_id = %(tenant)s AND id = ANY (%(ids)s::uuid[])"
        ") ORDER BY t.position",
        ids=records.uuids([turn_id]),
        reach=reach,
    )
    return [to_turn(tx, row) for row in rows]


def turns_by_id(tx: Transaction, ids: Collection[str]) -> list[Turn]:
    rows = tx.rows(f"{_LASTING_TURNS} AND t.id = ANY (%(ids)s::uuid[])", ids=records.uuids(ids))
    return [to_turn(tx, row) for row in rows]


def place_in_session(tx: Transaction, turn: Turn) -> tuple[int, int]:
    """How many turns come before this one, and how many its conversation has."""
    [row] = tx.rows(
        "SELECT count(*) FILTER (WHERE position < %(position)s) AS before, count(*) AS total"
        f" FROM keepwell.turns t WHERE {_IN_SESSION}",
        position=turn.position,
        **_session_of(tx, turn),
    )
    return row["before"], row["total"]


def session_page(tx: Transaction, turn: Turn, start: int, size: int) -> list[Turn]:
    rows = tx.rows(
        f"SELECT {TURN_COLUMNS} FROM keepwell.turns t WHERE {_IN_SESSION}"
        " ORDER BY t.position, t.scope_id OFFSET %(start)s LIMIT %(size)s",
        start=start,
        size=size,
        **_session_of(tx, turn),
    )
    return [to_turn(tx, row) for row in rows]


def prompt_starts(tx: Transaction, turn: Turn, chars: int) -> list[Prompt]:
    """The start of all that the user said in this turn's conversation."""
    rows = tx.rows(
        "SELECT id::text, left(text, %(chars)s) AS text, said_at FROM keepwell.turns t"
        f" WHERE {_IN_SESSION} AND role = 'user'",
        chars=chars,
        **_session_of(tx, turn),
    )
    return [Prompt(**row) for row in rows]


def records_citing(tx: Transaction, turn_ids: list[str]) -> list[Record]:
    """In any state."""
    return records.where(
        tx,
        "r.id = ANY (ARRAY(SELECT record_id FROM keepwell.sources"
        " WHERE tenant_id = %(tenant)s AND turn_id = ANY (%(ids)s::uuid[])))",
        ids=turn_ids,
    )


def ended_or_waiting_near(
    tx: Transaction, embedding: Embedding, floor: float, limit: int
) -> list[Record]:
    return records.where(
        tx,
        _NEAR_AND_NOT_IN_FORCE,
        vector=vectors.literal(embedding.vectors[0]),
        encoder=embedding.encoder,
        floor=floor,
        limit=limit,
    )


def scopes_citing_unseen(tx: Transaction) -> list[Scope]:
    """The user's scopes that hold the source of a record which this transaction cannot see."""
    rows = tx.rows(
        "SELECT DISTINCT scope_id FROM keepwell.sources WHERE tenant_id = %(tenant)s"
        " AND record_scope_id <> scope_id AND record_scope_id <> ALL (%(seen)s) ORDER BY 1",
        seen=[scope.id for scope in tx.visible],
    )
    return [tx.labels_of(row["scope_id"]) for row in rows]


def all_turns(tx: Transaction) -> list[Turn]:
    rows = tx.rows(f"{_LASTING_TURNS} ORDER BY t.scope_id, t.session_id, t.position")
    return [to_turn(tx, row) for row in rows]


def all_records(tx: Transaction) -> list[Record]:
    return records.where(tx, "true")


def all_links(tx: Transaction) -> list[Row]:
    return tx.rows(
        "SELECT record_id::text, kind, target_id::text FROM keepwell.links"
        " WHERE tenant_id = %(tenant)s ORDER BY 1, 2, 3"
    )


def _session_of(tx: Transaction, turn: Turn) -> Row:
    """After a project merge, one conversation can lie in two scopes that have the same labels."""
    scopes = [scope.id for scope in tx.visible if scope.labels == turn.scope]
    return {"session": turn.session_id, "scopes": scopes}
