"""The calls that look after a whole memory. Each looks into narrower scopes if the key may."""

import sys
from dataclasses import replace
from typing import Any, Self
from uuid import uuid4

from pydantic_core import to_jsonable_python

from keepwell.admin import audit, mentions, upkeep
from keepwell.db import blocks, browsing, governance, items, projects, records, runs
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound, PolicyError
from keepwell.domain.governance import AuditReport, Change, Correction, Mention, Merge, Upkeep
from keepwell.domain.run import Skipped
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn
from keepwell.handles.reviewing import ReviewingCalls
from keepwell.writing import blocks as block_writes
from keepwell.writing import recheck, review
from keepwell.writing.screen import refuse_forbidden

_EVERY_ITEM = items.ItemQuery(
    prefix=(), conditions=[], limit=sys.maxsize, offset=0, query=None, vector=None
)


class GoverningCalls(ReviewingCalls):
    def search(self, text: str, *, ended: bool = False, turns: int = 200) -> list[Mention]:
        """Every pin, block and record that holds `text` in any case, and the latest such `turns`.

        With `ended`, records that are no longer in force count too. An empty text matches all.
        """
        words = text and text_argument("text", text, limit=1000)
        with self._widest()._begin() as tx:
            return mentions.find(tx, words, ended=ended, turns=positive_argument("turns", turns))

    def correct(self, old: str, new: str, *, apply: bool = False) -> Correction:
        """Preview putting `new` for `old` in every pin, block and record; `apply` it as one run."""
        old, new = text_argument("old", old), text_argument("new", new)
        wide = self._widest()
        with wide._begin() as tx:
            refuse_forbidden(new, tx.policy)
            plan = mentions.plan_correction(tx, old, new)
            if not apply or not plan.changes:
                return plan
            tx.require("approve", tx.scope)

        wide = wide._with_access(run_id=str(uuid4()))
        with wide._begin() as tx:
            runs.start(tx, "correction")
        made, skipped = [], list(plan.skipped)
        for change in plan.changes:
            try:
                wide._apply(change, old, new)
                made.append(change)
            except (AccessDenied, InvalidInput, NotFound, PolicyError) as error:
                skipped.append(Skipped(change.id, str(error)))
        # Only now, since a record with the new name would clash with one that awaits it.
        for change in made:
            if change.kind != "block":
                with wide._at_record(change.id)._begin() as tx:
                    recheck.reconcile(tx, change.id, "corrected")
        return replace(plan, changes=made, skipped=skipped, run_id=wide._access.run_id)

    def merge_projects(self, merged: str, kept: str, *, apply: bool = False) -> Merge:
        """Preview making `merged` another name for `kept`, for all users; `apply` it as one run.

        It requires an admin key. Where this user's records disagree, the later one wins.
        """
        user = {"user": self._access.scope["user"]}
        anywhere = self._with_access(scope=user, look_down=True, run_id=str(uuid4()))
        old, new = anywhere._with_labels(project=merged), anywhere._with_labels(project=kept)
        with old._begin() as tx:
            moved = [r for r in browsing.all_records(tx) if "project" in r.scope and r.holds]
            turns = projects.count_turns(tx)
            if not any("project" in scope.labels for scope in tx.visible):
                raise NotFound(f"There is no project {merged!r}. See `keepwell project list`.")
        plan = Merge(merged=merged, kept=kept, records=moved, turns=turns)
        if not apply:
            return plan
        with anywhere._begin() as tx:
            runs.start(tx, "project merge")
            projects.merge(tx, merged, kept)
        for record in moved:
            with new._at_record(record.id)._begin() as tx:
                recheck.reconcile(tx, record.id, "merged")
        return replace(plan, run_id=anywhere._access.run_id)

    def scopes(self) -> list[Scope]:
        """The scopes that have been written to, among those that this key can look into."""
        with self._widest()._begin() as tx:
            return list({frozenset(s.labels.items()): s.labels for s in tx.visible}.values())

    def maintain(self, *, dry_run: bool = False, check_files: bool = True) -> Upkeep:
        """Expire, flag and archive what is due, as one run, and prune history by the policy."""
        check_files = check_files and self._resources.reads_source_files
        with self._widest()._with_access(run_id=str(uuid4()))._begin() as tx:
            return upkeep.maintain(tx, dry_run=dry_run, check_files=check_files)

    def audit(self) -> AuditReport:
        """What lacks a source, owner or expiry, or is stale, conflicted, waiting or shared."""
        with self._widest()._begin() as tx:
            found = audit.examine(tx, check_files=self._resources.reads_source_files)
            return audit.report(tx, [found])

    def turn_in_context(self, turn_id: str, *, around: int = 3) -> list[Turn]:
        """A turn with those before and after it."""
        reach = min(positive_argument("around", around), 100)
        with self._widest()._begin() as tx:
            turns = browsing.turns_around(tx, text_argument("turn_id", turn_id), reach)
        if not turns:
            raise NotFound(f"This scope has no turn {turn_id!r}. Its session may be deleted.")
        return turns

    def export(self) -> dict[str, Any]:
        """What is remembered here, as JSON-ready data for its owner to read."""
        with self._widest()._begin() as tx:
            found = browsing.all_records(tx)
            everything = {
                "scope": tx.scope,
                "records": found,
                "revisions": [change for one in found for change in records.history(tx, one.id)],
                "links": browsing.all_links(tx),
                "blocks": blocks.visible(tx),
                "items": items.search(tx, _EVERY_ITEM),
                "turns": browsing.all_turns(tx),
            }
        return dict(to_jsonable_python(everything))

    def pause_capture(self, paused: bool = True) -> None:
        """While paused, `append` raises `PolicyError` in every scope of this user."""
        with self._begin() as tx:
            governance.set_paused(tx, paused)

    def capture_paused(self) -> bool:
        with self._begin() as tx:
            return governance.is_paused(tx)

    def _widest(self) -> Self:
        if self._access.look_down:
            return self
        with self._begin() as tx:
            return self._with_access(look_down=tx.may("inspect", tx.scope))

    def _apply(self, change: Change, old: str, new: str) -> None:
        """Rewrite the text as it is now, which another writer may have changed since the plan."""
        if change.kind == "block":
            with self._begin() as tx:
                block_writes.update(
                    tx,
                    change.id,
                    lambda it: replace(it, value=mentions.rewritten(it.value, old, new)),
                )
            return
        with self._at_record(change.id)._begin() as tx:
            tx.lock_for_write(change.scope)
            text = mentions.rewritten(records.get(tx, change.id).text, old, new)
            review.reword(tx, change.id, self._edit(text, None), "corrected a name")
