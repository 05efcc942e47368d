"""What every handle is made of."""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from keepwell.db.database import Database
from keepwell.db.transaction import Access, Caller, KeyTransaction, Transaction
from keepwell.domain.forking import PerProcess
from keepwell.domain.scope import covers, handle_scope
from keepwell.domain.tokens import TokenCounter
from keepwell.inference.choice import EncoderChoice, choose_encoder
from keepwell.inference.encoder import Encoder
from keepwell.recall.cache import IndexCache
from keepwell.recall.tracing import TraceWriter

# The `with memory.run()` blocks around this code. They label writes and give no access.
open_runs: ContextVar[tuple[Access, ...]] = ContextVar("open_runs", default=())


@dataclass(frozen=True, slots=True)
class Resources:
    """What the handles of one store share. None of it carries an identity."""

    database: Database
    encoder: Encoder
    count_tokens: TokenCounter
    reads_source_files: bool
    _indexes: PerProcess[IndexCache]
    _traces: PerProcess[TraceWriter]

    @classmethod
    def open(
        cls, database: Database, encoder: EncoderChoice, count: TokenCounter, reads_files: bool
    ) -> Self:
        chosen = choose_encoder(encoder)
        indexes = PerProcess(partial(IndexCache, chosen))
        indexes.get()  # A wrong setting raises now.
        database.on_erasure = lambda: indexes.get().clear()
        traces = PerProcess(partial(TraceWriter, database))
        return cls(database, chosen, count, reads_files, indexes, traces)

    @property
    def indexes(self) -> IndexCache:
        return self._indexes.get()

    @property
    def traces(self) -> TraceWriter:
        return self._traces.get()

    def forget(self, user: str) -> None:
        """Drop all that this process holds of a user who has been erased."""
        self.traces.forget(user)
        self.indexes.clear()

    def close(self) -> None:
        self.traces.flush()
        self.database.close()
        self.indexes.clear()


class KeyHandle:
    """A handle that states a key, and reaches no memory."""

    def __init__(self, resources: Resources, caller: Caller) -> None:
        self._resources = resources
        self._caller = caller

    def _begin(self) -> AbstractContextManager[KeyTransaction]:
        return self._resources.database.key_transaction(self._caller)


class ScopedHandle:
    """A handle that states a key and a scope. It never changes, so threads can share it."""

    def __init__(self, resources: Resources, access: Access) -> None:
        self._resources = resources
        self._access = access

    def _begin(self) -> AbstractContextManager[Transaction]:
        return self._resources.database.transaction(self._present_access())

    def _present_access(self) -> Access:
        """This handle's access, with the id of any open run that its writes belong to."""
        access = self._access
        for run in reversed(open_runs.get()):
            if (
                not access.run_id
                and run.caller == access.caller
                and covers(run.scope, access.scope)
            ):
                access = replace(access, run_id=run.run_id)
        return access

    def _with_access(self, **changes: Any) -> Self:
        return type(self)(self._resources, replace(self._access, **changes))

    def _with_labels(self, **labels: str) -> Self:
        return self._with_access(scope=handle_scope({**self._access.scope, **labels}))
