"""What the console needs in order to make a form's changes as one run, in one transaction."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Self
from uuid import uuid4

from keepwell.admin import correction
from keepwell.admin.project_merge import merge_projects
from keepwell.db import projects, records, runs
from keepwell.domain.governance import Change
from keepwell.domain.record import Record
from keepwell.domain.run import RunReceipt, Skipped
from keepwell.handles.base import ScopedHandle, open_runs
from keepwell.writing import moving
from keepwell.writing.screen import refuse_forbidden


class Editor(ScopedHandle):
    """A run that has no name yet. Open it on a handle from `all_or_nothing`."""

    @classmethod
    @contextmanager
    def open(cls, handle: ScopedHandle) -> Iterator[Self]:
        """As with `Memory.run`, the writes of other handles in the block belong to it too."""
        editor = cls(handle._backend, replace(handle._access, run_id=str(uuid4())))
        outer = open_runs.set((*open_runs.get(), editor._access))
        try:
            yield editor
        finally:
            open_runs.reset(outer)

    @property
    def run_id(self) -> str:
        return str(self._access.run_id)

    def lock(self, ids: Collection[str]) -> None:
        """From here to the commit, no one else changes these records, or any of the user's."""
        with self._begin() as tx:
            tx.lock_for_write(*(record.scope for record in records.by_id(tx, ids)))

    def lock_project(self, project: str) -> None:
        """Before a merge, and before any other lock."""
        with self._begin() as tx:
            projects.lock(tx, project)

    def move(self, record: Record, project: str | None, reason: str) -> str:
        with self._noting_refusal(), self._resources.database.savepoint():
            return moving.move(self._begin, self._resources.encoder, record, project, reason)

    def rename(self, changes: Sequence[Change], old: str, new: str) -> list[Skipped]:
        """Make some of a plan's changes. Gives those that could not be made."""
        with self._noting_refusal(), self._begin() as tx:
            refuse_forbidden(new, tx.policy)
            tx.require("approve", scope := tx.scope)
        encoder = self._resources.encoder
        return correction.rewrite_all(self._begin, encoder, scope, changes, old, new)

    def merge_projects(self, merged: str, kept: str) -> None:
        user = self._access.scope["user"]
        merge_projects(self._begin, user, merged, kept, apply=True, in_open_run=self.run_id)

    def close(self, name: str, *, even_if_empty: bool = False) -> RunReceipt | None:
        """Name the run, last of all, so that a form which changed nothing leaves none."""
        with self._begin() as tx:
            if not (even_if_empty or runs.has_changes(tx, self.run_id)):
                return None
            runs.start(tx, name)
            return runs.receipt(tx, self.run_id)
