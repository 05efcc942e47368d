"""Queries that join two projects, and part them again."""

from keepwell.db.transaction import Transaction


def merge(tx: Transaction, merged: str, kept: str) -> int:
    """Make `merged` another name for `kept`. Returns how many scopes that joins."""
    return int(tx.value("SELECT keepwell.merge_projects(%(a)s, %(b)s)", a=merged, b=kept))


def reverse_merges(tx: Transaction, run_id: str) -> None:
    tx.rows("SELECT keepwell.reverse_merges(%(run)s)", run=run_id)


def count_turns(tx: Transaction) -> int:
    """How many of the visible turns have a project."""
    return int(
        tx.value(
            "SELECT count(*) FROM keepwell.turns"
            " WHERE tenant_id = %(tenant)s AND scope_id = ANY (%(scopes)s)",
            scopes=[scope.id for scope in tx.visible if "project" in scope.labels],
        )
    )
