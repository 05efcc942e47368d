"""The handle of one scope: the only way to any memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

from keepwell.db import runs
from keepwell.domain.arguments import text_argument
from keepwell.domain.run import RunReceipt
from keepwell.domain.scope import Scope, describe
from keepwell.handles.base import open_runs
from keepwell.handles.blocks import Blocks
from keepwell.handles.checkpoints import Checkpoints
from keepwell.handles.consolidating import ConsolidatingCalls
from keepwell.handles.governing import GoverningCalls
from keepwell.handles.items import ItemCalls
from keepwell.handles.listing import ListingCalls
from keepwell.handles.precedents import PrecedentCalls
from keepwell.handles.recalling import RecallingCalls
from keepwell.handles.runs import RunCalls
from keepwell.handles.session import Session
from keepwell.handles.transport import operation
from keepwell.handles.writing import WritingCalls
from keepwell.secrets import mask


class Memory(
    WritingCalls,
    ListingCalls,
    ItemCalls,
    PrecedentCalls,
    ConsolidatingCalls,
    RecallingCalls,
    GoverningCalls,
    RunCalls,
):
    """What one user, and perhaps one project or agent, remembers. `Store.scope` gives one."""

    @property
    def scope(self) -> Scope:
        """This handle's labels."""
        return dict(self._access.scope)

    @property
    def blocks(self) -> Blocks:
        """The named blocks of working memory."""
        return Blocks(self._backend, self._access)

    @property
    def checkpoints(self) -> Checkpoints:
        """A framework's saved threads."""
        return Checkpoints(self._backend, self._access)

    def session(self, id: str, *, temporary: bool = False) -> Session:
        """A conversation. It exists from its first message.

        Args:
            id: Any name that is unique in this scope.
            temporary: Whether its turns are never recalled or promoted. This is fixed at creation.
        """
        return Session(self._backend, self._access, id, temporary)

    def inspect(self) -> "Memory":
        """A handle that also sees narrower scopes, such as each agent's. It requires `inspect`."""
        return self._with_access(look_down=True)

    @contextmanager
    def run(self, name: str = "run") -> Iterator["Run"]:
        """Group the writes in the block, by this handle or a narrower one, so `undo` takes all.

        Each write commits by itself. Other threads join the run through the handle that it gives.

        Args:
            name: What the run is called in listings.
        """
        run = Run(self._backend, replace(self._access, run_id=self._start_run(name)))
        outer = open_runs.set((*open_runs.get(), run._access))
        try:
            yield run
        finally:
            open_runs.reset(outer)

    @operation("runs/start", writes=True)
    def _start_run(self, name: str = "run") -> str:
        """Start a run and give its id. Send that as `in_run` with each write that it groups.

        Args:
            name: What the run is called in listings.
        """
        run_id = str(uuid4())
        with self._begin(run_id=run_id) as tx:
            runs.start(tx, mask(text_argument("The run's name", name)))
        return run_id

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {describe(self._access.scope)}>"


class Run(Memory):
    """A handle whose writes belong to one run."""

    @property
    def id(self) -> str:
        """The id that `undo` takes."""
        return str(self._access.run_id)

    @property
    def receipt(self) -> RunReceipt:
        """Every change that the run has made so far."""
        return self.run_receipt(self.id)
