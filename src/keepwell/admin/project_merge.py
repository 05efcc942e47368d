"""Making one project's name stand for another's, as one run."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from uuid import uuid4

from keepwell.db import browsing, projects, runs
from keepwell.db.errors import retried
from keepwell.db.transaction import Begin
from keepwell.domain.errors import NotFound
from keepwell.domain.governance import Merge
from keepwell.domain.record import Record
from keepwell.domain.scope import handle_scope
from keepwell.writing import recheck


def merge_projects(
    begin: Begin, user: str, merged: str, kept: str, *, apply: bool, in_open_run: str | None = None
) -> Merge:
    """What `user` has in `merged`. With `apply` it is merged, and their records are rechecked.

    That is a run of its own, unless `in_open_run` names one that the caller will note.
    """
    old, new = (handle_scope({"user": user, "project": name}) for name in (merged, kept))
    run_id = in_open_run or str(uuid4())
    in_run = partial(begin, look_down=True, run_id=run_id)
    with in_run(scope=old) as tx:
        moved = [r for r in browsing.all_records(tx) if "project" in r.scope and r.holds]
        turns = projects.count_turns(tx)
        if not any("project" in scope.labels for scope in tx.visible):
            raise NotFound(f"There is no project {merged!r}. See `keepwell project list`.")
    plan = Merge(merged=merged, kept=kept, records=moved, turns=turns)
    if not apply:
        return plan

    def merge() -> None:
        with in_run(scope={"user": user}) as tx:
            projects.lock(tx, merged)
            if not in_open_run:
                runs.start(tx, "project merge")
            projects.merge(tx, merged, kept)

    def reconcile(record: Record) -> None:
        scope = {**record.scope, **new}
        with suppress(NotFound), in_run(scope=scope, look_down=False) as tx:  # Erased meanwhile.
            recheck.reconcile(tx, record.id, "merged")

    retried(merge)
    for record in moved:
        retried(partial(reconcile, record))
    return replace(plan, run_id=run_id)
