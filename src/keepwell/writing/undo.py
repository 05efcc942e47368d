"""Reversing a run. What has changed since is reported, never overwritten."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from keepwell.db import blocks, projects, record_writes, records, runs
from keepwell.db.transaction import Transaction
from keepwell.domain.block import BlockRevision
from keepwell.domain.errors import AccessDenied, InvalidInput, PolicyError
from keepwell.domain.lifecycle import HOLDING, Stage
from keepwell.domain.record import Record, Revision
from keepwell.domain.run import UNDO_OF, Skipped, UndoReport
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_statement
from keepwell.writing import blocks as block_writes
from keepwell.writing import pins, recheck, review
from keepwell.writing.rivals import text_columns

_CHANGED = "it has changed since"
_FLAGGED_AS_OLD = "stale"  # Upkeep flags what was imported once its file changes.
_FIXED_FIELDS = {"id", "created_by", "created_from", "created_at", "run_id", "vouched_by"}


def undo(tx: Transaction, run_id: str, encoder: Encoder) -> UndoReport:
    """Put back, in one transaction, whatever only this run has touched."""
    projects.lock_merged_by(tx, run_id)
    written = records.revisions_in_run(tx, run_id)
    touched = records.by_id(tx, {revision.record_id for revision in written})
    tx.lock_for_write(*(record.scope for record in touched))
    run = runs.receipt(tx, run_id)
    if run.run.undone_by:
        raise InvalidInput(f"Run {run_id} is already undone. To redo it, undo {run.run.undone_by}.")
    runs.start(tx, UNDO_OF + run_id)
    runs.mark_undone(tx, run_id)
    projects.reverse_merges(tx, run_id)

    by_record: defaultdict[str, list[Revision]] = defaultdict(list)
    for revision in run.writes:
        by_record[revision.record_id].append(revision)
    by_block: defaultdict[str, list[BlockRevision]] = defaultdict(list)
    for block_revision in run.block_writes:
        by_block[block_revision.block_id].append(block_revision)

    faults = _changed_since(tx, by_record)
    # What goes out of force goes first, so that it is no rival of what comes back.
    made = [one for one, revisions in by_record.items() if revisions[0].before is None]
    faults |= _withdraw(tx, [one for one in made if not faults[one]])
    earlier = {one: before for one, own in by_record.items() if (before := own[0].before)}
    for record_id in sorted(earlier, key=lambda one: _was_in_force(earlier[one])):
        faults[record_id] = faults[record_id] or _undo_change(
            tx, record_id, earlier[record_id], encoder, faults
        )
    for record_id in earlier:
        if not faults[record_id]:
            recheck.relink(tx, record_id)
    for block_id, revisions in by_block.items():
        faults[block_id] = _undo_block(tx, revisions)
    if skipped := [Skipped(one, fault) for one, fault in faults.items() if fault]:
        runs.note_left_alone(tx, run_id, skipped)
    return UndoReport(
        run_id=str(tx.run_id),
        reversed=[one for one, fault in faults.items() if fault is None],
        skipped=skipped,
        policy_version=tx.policy_version,
    )


def _changed_since(tx: Transaction, by_record: dict[str, list[Revision]]) -> dict[str, str | None]:
    """For each record that the run wrote, why it has to be left alone, if it has."""
    since: defaultdict[str, list[Revision]] = defaultdict(list)
    for revision in records.history(tx, *by_record):
        if revision.number > by_record[revision.record_id][0].number:
            since[revision.record_id].append(revision)
    return {
        one: None if _is_untouched(since[one], own[0].run_id, tx.run_id) else _CHANGED
        for one, own in by_record.items()
    }


def _undo_change(
    tx: Transaction,
    record_id: str,
    before: dict[str, Any],
    encoder: Encoder,
    faults: dict[str, str | None],
) -> str | None:
    """Reverse the run's changes to a record that was there before it, or say why not."""
    record = records.get(tx, record_id)
    if faults.get(record.superseded_by or ""):
        return f"its successor {record.superseded_by} has changed since"
    try:
        with tx.savepoint():
            return _put_back(tx, record, before, encoder, faults)
    except (AccessDenied, PolicyError) as error:
        return str(error)


def _is_untouched(since: Iterable[Revision], *our_runs: str | None) -> bool:
    """Whether later changes by others, if any, cancel out, as a later run and its undo do."""
    others = [one for one in since if one.run_id not in our_runs and one.action != _FLAGGED_AS_OLD]
    return not others or others[0].before == others[-1].after


def _withdraw(tx: Transaction, made: list[str]) -> dict[str, str]:
    """End the records that the run made, all at once. Gives the reason for each that stays."""
    try:
        with tx.savepoint():
            ended = record_writes.withdraw(tx, made, "undone", "its run was undone")
            record_writes.clear_settled_conflicts(tx, list(ended))
    except (AccessDenied, PolicyError) as error:
        if len(made) == 1:
            return {made[0]: str(error)}
        return {one: why for alone in made for one, why in _withdraw(tx, [alone]).items()}
    return {one: record_writes.denial(tx, one) for one in made if one not in ended}


def _put_back(
    tx: Transaction,
    record: Record,
    before: dict[str, Any],
    encoder: Encoder,
    faults: dict[str, str | None],
) -> str | None:
    edit = review.Edit()
    if before["text"] != record.text:
        edit = review.Edit(text=before["text"], embedding=embed_statement(encoder, before["text"]))
    if _was_in_force(before) and (edit.text or not record.holds):
        going_back = {one for one, fault in faults.items() if not fault}
        newer = [
            rival
            for rival in review.preview(tx, record, edit).replaces
            if rival.id not in going_back
            and record.updated_at < rival.updated_at != tx.started_at()
        ]
        if newer:
            return f"{newer[0].id} has taken its place since"
    columns = {name: value for name, value in before.items() if name not in _FIXED_FIELDS}
    if edit.text:
        columns |= text_columns(edit.text, edit.embedding)
    record_writes.update(tx, record.id, "undone", "its run was undone", **columns)
    if before["pinned"]:
        pins.check_room(tx, record.scope)
    return None


def _was_in_force(state: dict[str, Any] | None) -> bool:
    return state is not None and state["stage"] == Stage.DURABLE and state["status"] in HOLDING


def _undo_block(tx: Transaction, revisions: list[BlockRevision]) -> str | None:
    first, last = revisions[0], revisions[-1]
    block = block_writes.find(tx, first.block_id)
    if block.value != last.after or last.number - first.number >= len(revisions):
        return _CHANGED
    try:
        with tx.savepoint():
            block_writes.update(tx, block.id, lambda it: replace(it, value=first.before or ""))
            if first.before is None:
                blocks.detach(tx, tx.scope, block.id)
    except (AccessDenied, PolicyError) as error:
        return str(error)
    return None
