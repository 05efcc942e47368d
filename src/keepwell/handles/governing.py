"""The calls that look after a whole memory. Each looks into narrower scopes if the key may."""

from contextlib import nullcontext
from datetime import datetime
from typing import Any, Self
from uuid import uuid4

from keepwell.admin import audit, mentions, upkeep
from keepwell.admin.correction import correct
from keepwell.admin.project_merge import merge_projects
from keepwell.admin.user_data import user_data
from keepwell.db import browsing, erasure, pauses
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.errors import NotFound
from keepwell.domain.governance import AuditReport, Correction, Mention, Merge, Upkeep
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn
from keepwell.handles.reviewing import ReviewingCalls
from keepwell.handles.transport import operation


class GoverningCalls(ReviewingCalls):
    @operation("search")
    def search(self, text: str, *, ended: bool = False, turns: int = 200) -> list[Mention]:
        """Every pin, block and record that holds some exact words, and the latest turns that do.

        Args:
            text: The words, in any letter case. An empty text matches everything.
            ended: Whether records that are no longer in force count too.
            turns: How many turns at most.
        """
        words = text and text_argument("text", text, limit=1000)
        with self._widest()._begin() as tx:
            return mentions.find(tx, words, ended=ended, turns=positive_argument("turns", turns))

    @operation("correct", writes=True, in_steps=True)
    def correct(self, old: str, new: str, *, apply: bool = False) -> Correction:
        """Preview putting `new` for `old` in every pin, block and record; `apply` it as one run.

        Args:
            old: The words to replace, in any letter case.
            new: The words to put in their place.
            apply: Whether to make the change. By default, it is only previewed.
        """
        old, new = text_argument("old", old), text_argument("new", new)
        with self._noting_refusal() if apply else nullcontext():
            return correct(self._widest()._begin, self._resources.encoder, old, new, apply=apply)

    @operation("merge_projects", writes=True, in_steps=True)
    def merge_projects(self, merged: str, kept: str, *, apply: bool = False) -> Merge:
        """Preview making `merged` another name for `kept`, for all users; `apply` it as one run.

        It requires an admin key. Where this user's records disagree, the later one wins.

        Args:
            merged: The project that goes.
            kept: The project that stays.
            apply: Whether to make the change. By default, it is only previewed.
        """
        return merge_projects(self._begin, self._access.scope["user"], merged, kept, apply=apply)

    @operation("scopes")
    def scopes(self) -> list[Scope]:
        """The scopes that have been written to, among those that this key can look into."""
        with self._widest()._begin() as tx:
            return list({frozenset(s.labels.items()): s.labels for s in tx.visible}.values())

    @operation("maintain", writes=True)
    def maintain(self, *, dry_run: bool = False, check_files: bool = True) -> Upkeep:
        """Expire, flag and archive what is due, as one run, and prune history by the policy.

        Args:
            dry_run: Only report what would be done.
            check_files: Whether to flag records whose source file has changed.
        """
        check_files = check_files and self._resources.reads_source_files
        with self._widest()._begin(run_id=str(uuid4())) as tx:
            return upkeep.maintain(tx, dry_run=dry_run, check_files=check_files)

    @operation("audit")
    def audit(self) -> AuditReport:
        """What lacks a source, owner or expiry, or is stale, conflicted, waiting or shared."""
        with self._widest()._begin() as tx:
            found = audit.examine(tx, check_files=self._resources.reads_source_files)
            return audit.report(tx, [found])

    @operation("turn_in_context")
    def turn_in_context(self, turn_id: str, *, around: int = 3) -> list[Turn]:
        """A turn with those before and after it.

        Args:
            turn_id: The turn's id, as in a hit or a source.
            around: How many turns to give on each side.
        """
        reach = min(positive_argument("around", around), 100)
        with self._widest()._begin() as tx:
            turns = browsing.turns_around(tx, text_argument("turn_id", turn_id), reach)
        if not turns:
            raise NotFound(f"This scope has no turn {turn_id!r}. Its session may be deleted.")
        return turns

    @operation("export")
    def export(self) -> dict[str, Any]:
        """What is remembered here, as JSON-ready data for its owner to read."""
        with self._widest()._begin() as tx:
            return user_data(tx)

    @operation("pause_capture", writes=True)
    def pause_capture(self, paused: bool = True) -> None:
        """Stop keeping this user's conversations and what models write, in every scope.

        `append`, `propose`, block edits and `items.put` then raise `PolicyError`. A message whose
        timestamp falls in a pause is never stored, however late it arrives.

        Args:
            paused: False ends the pause.
        """
        with self._begin() as tx:
            pauses.set_paused(tx, bool(paused))

    @operation("capture_paused")
    def capture_paused(self) -> bool:
        """Whether capture is paused for this user."""
        with self._begin() as tx:
            return pauses.is_paused(tx)

    @operation("erased_at")
    def erased_at(self) -> datetime | None:
        """When this user or project was last erased. Capture skips what was said before then."""
        with self._begin() as tx:
            return erasure.erased_at(tx)

    def _widest(self) -> Self:
        if self._access.look_down:
            return self
        with self._begin() as tx:
            return self._with_access(look_down=tx.may("inspect", tx.scope))
