"""Queries on the pauses of a transaction's user."""

from datetime import datetime

from keepwell.db.transaction import Transaction


def is_paused(tx: Transaction) -> bool:
    return bool(tx.value("SELECT keepwell.in_pause('infinity')"))


def set_paused(tx: Transaction, paused: bool) -> None:
    tx.rows("SELECT keepwell.set_paused(%(paused)s)", paused=paused)


def refuse_if_paused(tx: Transaction) -> None:
    tx.rows("SELECT keepwell.refuse_if_paused()")


def intervals(tx: Transaction) -> list[tuple[datetime, datetime]]:
    """The start and end of each pause that is over."""
    rows = tx.rows("SELECT since, until FROM keepwell.own_pauses() WHERE until IS NOT NULL")
    return [(row["since"], row["until"]) for row in rows]
