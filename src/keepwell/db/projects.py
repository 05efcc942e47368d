"""Queries that join two projects, and part them again."""

from keepwell.db.transaction import Transaction


def lock(tx: Transaction, project: str) -> None:
    """Wait for the calls in progress in `project`. Do this before taking any other lock."""
    tx.rows("SELECT keepwell.lock_project(%(project)s)", project=project)


def lock_merged_by(tx: Transaction, run_id: str) -> None:
    """The same for the projects that undoing a run would part or join."""
    tx.rows("SELECT keepwell.lock_merged_projects(%(run)s)", run=run_id)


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
