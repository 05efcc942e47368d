"""What a person does to a record: approve, reject, revoke, restore, confirm, edit or flag it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from keepwell.db import record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.arguments import text_argument
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.lifecycle import HOLDING, Stage, Status, check_move
from keepwell.domain.policy import days_after
from keepwell.domain.record import Origin, Outcome, Receipt, Record
from keepwell.domain.text import fingerprint
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_statement
from keepwell.secrets import mask
from keepwell.writing import conflicts, pins
from keepwell.writing.claim import RETRACTS, Claim, statement
from keepwell.writing.conflicts import Resolution
from keepwell.writing.pipeline import enact, receipt, standing_columns
from keepwell.writing.rivals import text_columns
from keepwell.writing.screen import screen


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """New values for a record; None leaves one as it is. `embedding` goes with `text`."""

    text: str | None = None
    embedding: Embedding | None = None
    kind: str | None = None
    pinned: bool | None = None
    owner: str | None = None
    metadata: dict[str, object] | None = None

    @classmethod
    def checked(cls, encoder: Encoder, text: str | None, kind: str | None = None) -> Self:
        """The edit that a caller's arguments ask for."""
        text = None if text is None else statement(text)
        return cls(
            text=text,
            embedding=embed_statement(encoder, mask(text)) if text else None,
            kind=None if kind is None else text_argument("kind", kind),
        )


def would_replace(tx: Transaction, id: str) -> list[Record]:
    """The records that approving or restoring this one would take out of force."""
    record = records.get(tx, id)
    if target := record.metadata.get(RETRACTS):
        return records.by_id(tx, [target])
    return preview(tx, record).replaces


def approve(tx: Transaction, record_id: str, edit: Edit, reason: str) -> Receipt:
    """Put a waiting record in force with a person's authority, replacing what it conflicts with."""
    record, now = _held(tx, record_id)
    tx.require("approve", record.scope)
    _check_still_open(record)
    check_move(record.id, record.stage, Stage.APPROVED)
    if target := record.metadata.get(RETRACTS):
        revoke(tx, str(target), reason or f"retraction {record.id} was approved")
        record_writes.update(tx, record.id, "approved", reason, stage=Stage.APPROVED)
        return receipt(tx, Outcome.APPROVED, record.id, [f"revoked {target}"])
    columns = {"stage": Stage.APPROVED, "approved_by": tx.user, **_renewal(tx, record, edit, now)}
    return _bring_into_force(tx, record, edit, now, Outcome.APPROVED, reason, columns)


def reject(tx: Transaction, record_id: str, reason: str) -> Receipt:
    record, _ = _held(tx, record_id)
    tx.require("approve", record.scope)
    return _end(tx, record, Stage.REJECTED, reason)


def revoke(tx: Transaction, record_id: str, reason: str) -> Receipt:
    """Take a record out of force. What it replaced stays replaced."""
    return _end(tx, _held(tx, record_id)[0], Stage.REVOKED, reason)


def restore(tx: Transaction, record_id: str, reason: str) -> Receipt:
    """Bring a record back as a statement made now. One never approved returns to the queue."""
    record, now = _held(tx, record_id)
    if not records.was_ever_durable(tx, record.id):
        if record.stage not in (Stage.REJECTED, Stage.EXPIRED):
            raise InvalidInput(f"Record {record.id} has not ended, so there is nothing to restore.")
        check_move(record.id, record.stage, Stage.PROPOSED)
        lapses_at = tx.policy.expiry.lapses_at(now, None)
        record_writes.update(
            tx, record.id, "restored", reason, stage=Stage.PROPOSED, expires_at=lapses_at
        )
        return receipt(tx, Outcome.RESTORED, record.id, ["it is waiting for review again"])
    if record.holds:
        raise InvalidInput(f"Record {record.id} is in force, so there is nothing to restore.")
    days = tx.policy.rollback.restore_days
    deadline = days_after(record.updated_at, days)
    if record.stage is Stage.REVOKED and deadline and deadline < now:
        raise PolicyError(f"Record {record.id} was revoked over {days:g} days ago. State it anew.")
    if record.stage is not Stage.REVOKED:
        record_writes.close_validity(tx, record.id)
    columns = {"valid_from": now, "approved_by": tx.user, **_renewal(tx, record, Edit(), now)}
    return _bring_into_force(tx, record, Edit(), now, Outcome.RESTORED, reason, columns)


def confirm(tx: Transaction, record_id: str, reason: str) -> Receipt:
    """Say that a record still holds, which renews it and clears its flag."""
    record, now = _in_force(tx, record_id)
    status = {} if record.valid_to else {"status": Status.ACTIVE}
    record_writes.update(
        tx, record.id, "confirmed", reason, **status, **_renewal(tx, record, Edit(), now)
    )
    return receipt(tx, Outcome.CONFIRMED, record.id, [reason or "it still holds"])


def flag(tx: Transaction, record_id: str, status: Status, reason: str) -> Receipt:
    """Mark a record in force as stale, conflicted or archived."""
    record, _ = _in_force(tx, record_id)
    if record.status is not status:
        check_move(record.id, record.status, status)
        record_writes.update(tx, record.id, status, reason, status=status)
    return receipt(tx, Outcome.EDITED, record.id, [reason])


def amend(tx: Transaction, record_id: str, edit: Edit, reason: str) -> Receipt:
    """Change a record in place. New words are screened and checked for conflicts like any."""
    record, now = _editable(tx, record_id)
    if record.stage is Stage.DURABLE and edit.text not in (None, record.text):
        # The words are now a person's, whoever first wrote the record.
        is_raised = record.authority < Origin.USER_STATED.authority
        columns: dict[str, object] = {"approved_by": tx.user} if is_raised else {}
        return _bring_into_force(tx, record, edit, now, Outcome.EDITED, reason, columns)
    _edit_in_place(tx, record, edit, reason)
    return receipt(tx, Outcome.EDITED, record.id, [reason or "edited"])


def reword(tx: Transaction, record_id: str, edit: Edit, reason: str) -> None:
    """Change a record's words with no conflict check. The caller reconciles it afterwards."""
    record = _editable(tx, record_id)[0]
    _edit_in_place(tx, record, edit, reason)


def preview(tx: Transaction, record: Record, edit: Edit | None = None) -> Resolution:
    """What would follow if a person stated `record` now."""
    edit = edit or Edit()
    claim = _claim_for(record, edit)
    settled = conflicts.settle(tx, claim, tx.now(), reviewing=record.id)
    for twin in records.twins(tx, fingerprint(claim.text)):
        is_other = twin.id != record.id and twin not in settled.replaces
        if is_other and twin.holds and twin.scope == record.scope and twin.key in (None, claim.key):
            settled.replaces.append(twin)
    return settled


def _edit_in_place(tx: Transaction, record: Record, edit: Edit, reason: str) -> None:
    claim = screen(_claim_for(record, edit), tx.policy)
    record_writes.update(tx, record.id, "edited", reason, **_edited(record, edit, claim))
    if edit.pinned or (edit.text and record.pinned and record.holds):
        pins.check_room(tx, record.scope)


def _bring_into_force(
    tx: Transaction,
    record: Record,
    edit: Edit,
    now: datetime,
    outcome: Outcome,
    reason: str,
    columns: dict[str, object],
) -> Receipt:
    claim = screen(_claim_for(record, edit), tx.policy)
    settled = preview(tx, record, edit)
    if settled.blocker:
        raise PolicyError(f"Record {record.id} cannot come into force: {settled.blocker}.")
    if settled.replaces:
        columns = {"valid_from": now, **columns}
    columns |= {**standing_columns(settled), **_edited(record, edit, claim)}
    record_writes.update(tx, record.id, outcome, reason, **columns)
    reasons = [reason or f"{outcome} by a person", *settled.reasons]
    enact(tx, record.id, settled, outcome, reasons)
    record_writes.drop_links(tx, record.id, but_for=settled.rival_ids)
    if claim.pinned:
        pins.check_room(tx, record.scope)
    return receipt(tx, outcome, record.id, reasons)


def _end(tx: Transaction, record: Record, stage: Stage, reason: str) -> Receipt:
    if not reason and tx.policy.receipts.require_reason:
        raise PolicyError(f"The policy wants a reason when a record is {stage}. Give one.")
    check_move(record.id, record.stage, stage)
    reason = reason or f"{stage} by a person"
    record_writes.update(tx, record.id, stage, reason, stage=stage)
    record_writes.clear_settled_conflicts(tx, [record.id])
    return receipt(tx, Outcome(stage), record.id, [reason])


def _held(tx: Transaction, record_id: str) -> tuple[Record, datetime]:
    """The record as it is once no one else can change it, and the time."""
    now = tx.lock_for_write(records.get(tx, record_id).scope)
    return records.get(tx, record_id), now


def _editable(tx: Transaction, record_id: str) -> tuple[Record, datetime]:
    record, now = _held(tx, record_id)
    _check_still_open(record)
    if record.stage in (Stage.REJECTED, Stage.REVOKED, Stage.EXPIRED):
        raise InvalidInput(f"Record {record.id} is {record.stage}. Restore it first.")
    return record, now


def _in_force(tx: Transaction, record_id: str) -> tuple[Record, datetime]:
    record, now = _held(tx, record_id)
    _check_still_open(record)
    if record.stage is not Stage.DURABLE:
        raise InvalidInput(f"Record {record.id} is {record.stage}. Approve or restore it first.")
    return record, now


def _check_still_open(record: Record) -> None:
    if record.status not in HOLDING:
        raise InvalidInput(
            f"Record {record.id} is {record.status}. Use its successor, or restore it."
        )


def _claim_for(record: Record, edit: Edit) -> Claim:
    is_waiting = record.stage in (Stage.OBSERVED, Stage.PROPOSED)
    return Claim(
        text=edit.text or record.text,
        scope=record.scope,
        origin=Origin.USER_STATED,
        created_from=record.created_from,
        kind=edit.kind or record.kind,
        key=record.key,
        pinned=record.pinned if edit.pinned is None else edit.pinned,
        sources=record.sources,
        supersedes=record.supersedes if is_waiting else (),
        metadata=record.metadata if edit.metadata is None else edit.metadata,
    )


def _edited(record: Record, edit: Edit, screened: Claim) -> dict[str, object]:
    """The columns that an edit sets. A person has seen it, so the screen can only refuse it."""
    columns: dict[str, object] = {
        "kind": edit.kind or record.kind,
        "pinned": screened.pinned,
        "owner": edit.owner or record.owner,
        "metadata": screened.metadata,
    }
    if edit.text not in (None, record.text):
        columns |= text_columns(screened.text, edit.embedding)
    return columns


def _renewal(tx: Transaction, record: Record, edit: Edit, now: datetime) -> dict[str, object]:
    expiry = tx.policy.expiry
    ttl = records.own_ttl(tx, record.id)
    return {
        "last_validated_at": now,
        "review_at": expiry.review_at(now),
        "expires_at": expiry.expires_at(edit.kind or record.kind, now, ttl),
    }
