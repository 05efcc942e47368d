"""Erasing a user, one of their projects, or one record, from the database and the home."""

from dataclasses import replace

from keepwell.admin.home_files import HomeFiles
from keepwell.db import erasure, records
from keepwell.db.transaction import Transaction
from keepwell.domain.governance import Erasure
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope


def erase(tx: Transaction, record_id: str | None) -> tuple[Scope | Record, Erasure]:
    """Erase a record, or else all of the transaction's scope. Gives which, and the receipt."""
    if record_id is None:
        return tx.scope, erasure.erase_scope(tx)
    record = records.get(tx, record_id)
    return record, erasure.erase_record(tx, record.id)


def erase_files(files: HomeFiles, erased: Scope | Record | None, receipt: Erasure) -> Erasure:
    """Follow an erasure in a home. The spool is left alone if what was `erased` is not given."""
    problems = files.forget(erased, receipt.record_ids)
    return replace(receipt, warnings=(*receipt.warnings, *problems))
