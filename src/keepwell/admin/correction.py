"""Putting one wording in place of another in every pin, block and record, as one run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import uuid4

from keepwell.admin import mentions
from keepwell.db import records, runs
from keepwell.db.transaction import Begin, Transaction
from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound, PolicyError
from keepwell.domain.governance import Change, Correction
from keepwell.domain.run import Skipped
from keepwell.domain.scope import Scope
from keepwell.inference.encoder import Encoder
from keepwell.writing import blocks, recheck, review
from keepwell.writing.screen import refuse_forbidden


def correct(begin: Begin, encoder: Encoder, old: str, new: str, *, apply: bool) -> Correction:
    """The plan, or with `apply` the changes that were made and those that had to be skipped."""
    with begin() as tx:
        refuse_forbidden(new, tx.policy)
        plan, scope = mentions.plan_correction(tx, old, new), tx.scope
        if not apply or not plan.changes:
            return plan
        tx.require("approve", scope)

    run_id = str(uuid4())
    in_run = partial(begin, run_id=run_id)
    with in_run() as tx:
        runs.start(tx, "correction")
    skipped = rewrite_all(in_run, encoder, scope, plan.changes, old, new)
    made = [change for change in plan.changes if change.id not in {one.id for one in skipped}]
    return replace(plan, changes=made, skipped=[*plan.skipped, *skipped], run_id=run_id)


def rewrite_all(
    in_run: Begin, encoder: Encoder, scope: Scope, changes: Sequence[Change], old: str, new: str
) -> list[Skipped]:
    """Make `changes` for a handle of `scope`. Gives those that could not be made."""
    made, skipped = [], []
    for change in changes:
        # A record must not be weighed against those of other agents or projects.
        place = (
            {}
            if change.kind == "block"
            else {"scope": {**scope, **change.scope}, "look_down": False}
        )
        try:
            with in_run(**place) as tx:
                _rewrite(tx, encoder, change, old, new)
            made.append(change)
        except (AccessDenied, InvalidInput, NotFound, PolicyError) as error:
            skipped.append(Skipped(change.id, str(error)))
    # Only now, since a record with the new name would clash with one that awaits it.
    for change in made:
        if change.kind != "block":
            with in_run(scope={**scope, **change.scope}, look_down=False) as tx:
                recheck.reconcile(tx, change.id, "corrected")
    return skipped


def _rewrite(tx: Transaction, encoder: Encoder, change: Change, old: str, new: str) -> None:
    """Rewrite the text as it is now, which another writer may have changed since the plan."""
    if change.kind == "block":
        blocks.update(
            tx, change.id, lambda it: replace(it, value=mentions.rewritten(it.value, old, new))
        )
        return
    tx.lock_for_write(change.scope)
    text = mentions.rewritten(records.get(tx, change.id).text, old, new)
    review.reword(tx, change.id, review.Edit.checked(encoder, text), "corrected a name")
