"""Asking for a record to be revoked, as a proposal that a person has to approve."""

from keepwell.db import records
from keepwell.db.transaction import Transaction
from keepwell.domain.record import CreatedFrom, Origin, Receipt
from keepwell.writing.claim import RETRACTS, Claim
from keepwell.writing.pipeline import write


def propose_retraction(tx: Transaction, id: str, reason: str) -> Receipt:
    record = records.get(tx, id)
    claim = Claim(
        text=f"Retract {record.id}: {reason}",
        scope={**record.scope, "user": tx.user},
        origin=Origin.MODEL_INFERRED,
        created_from=CreatedFrom.EXTRACTION,
        kind=record.kind,
        metadata={RETRACTS: record.id},
        hold="a retraction needs review",
    )
    return write(tx, claim, None)
