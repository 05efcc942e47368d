"""Queries that erase a user, a project or a record."""

from datetime import datetime

from keepwell.db.transaction import Transaction
from keepwell.domain.governance import Erasure


def erase_scope(tx: Transaction) -> Erasure:
    """Erase the transaction's project, or its user if it has none."""
    function = "erase_project" if "project" in tx.scope else "erase_user"
    return _receipt(tx, f"SELECT keepwell.{function}()")


def erase_record(tx: Transaction, record_id: str) -> Erasure:
    return _receipt(tx, "SELECT keepwell.erase_record(%(id)s)", id=record_id)


def erased_at(tx: Transaction) -> datetime | None:
    at: datetime | None = tx.value("SELECT keepwell.erased_at()")
    return at


def _receipt(tx: Transaction, query: str, **values: object) -> Erasure:
    erased = tx.value(query, **values)
    ids = tuple(erased.pop("record_ids"))
    return Erasure(**erased, records=len(ids), record_ids=ids, policy_version=tx.policy_version)
