"""The calls that list and undo runs."""

from dataclasses import replace
from typing import Self
from uuid import uuid4

from keepwell.db import runs
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.run import RunInfo, RunReceipt, UndoReport
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.writing.undo import undo


class RunCalls(ScopedHandle):
    @operation("runs")
    def runs(self, *, limit: int = 50) -> list[RunInfo]:
        """The latest runs, newest first.

        Args:
            limit: How many at most.
        """
        with self._begin() as tx:
            return runs.latest(tx, positive_argument("limit", limit))

    @operation("run_receipt")
    def run_receipt(self, id: str) -> RunReceipt:
        """Every change that a run made.

        Args:
            id: The run's id.
        """
        with self._as_in_run(id)._begin() as tx:
            return runs.receipt(tx, id)

    @operation("undo", writes=True)
    def undo(self, id: str) -> UndoReport:
        """Reverse a run. What has changed since is left alone, and listed in `skipped`.

        Args:
            id: The run's id.
        """
        with self._as_in_run(id)._with_access(run_id=str(uuid4()))._begin() as tx:
            return undo(tx, id, self._resources.encoder)

    def _as_in_run(self, id: str) -> Self:
        """A handle that reaches all that the run could, as far as this key may."""
        with self._begin() as tx:
            scope = runs.get(tx, text_argument("The run's id", id)).scope
            look_down = tx.may("inspect", scope)
        return type(self)(self._backend, replace(self._access, scope=scope, look_down=look_down))
