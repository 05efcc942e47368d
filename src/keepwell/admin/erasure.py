"""Erasing a user, one of their projects, or one record, from the database and the home."""

from dataclasses import replace

from keepwell.admin.home_files import HomeFiles
from keepwell.db import erasure, records
from keepwell.db.transaction import Transaction
from keepwell.domain.governance import Erasure
from keepwell.domain.scope import Scope


def erase(tx: Transaction, record: str | None) -> Erasure:
    """Erase `record`, or else all of the transaction's scope."""
    if record is None:
        return erasure.erase_scope(tx)
    return erasure.erase_record(tx, records.get(tx, record).id)


def erase_files(files: HomeFiles, scope: Scope | None, receipt: Erasure) -> Erasure:
    """Follow an erasure in a home. `scope` is None for that of a record."""
    return replace(receipt, warnings=(*receipt.warnings, *files.forget(scope, receipt.record_ids)))
