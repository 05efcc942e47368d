"""Queries for a person who is looking through memory, by exact words and not by rank."""

from keepwell.db import records
from keepwell.db.sessions import TURN_COLUMNS, to_turn
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.record import Record
from keepwell.domain.turn import Turn

_LASTING_TURNS = f"""
SELECT {TURN_COLUMNS} FROM keepwell.turns t WHERE t.tenant_id = %(tenant)s AND t.expires_at IS NULL
"""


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
        "  FROM keepwell.turns WHERE tenant_id = %(tenant)s AND id::text = %(id)s"
        ") ORDER BY t.position",
        id=turn_id,
        reach=reach,
    )
    return [to_turn(tx, row) for row in rows]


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
