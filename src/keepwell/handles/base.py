"""What every handle is made of."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self

from keepwell.admin.home_files import HomeFiles
from keepwell.db import runs
from keepwell.db.database import Database
from keepwell.db.transaction import Access, Caller, KeyTransaction, Transaction
from keepwell.domain.errors import InvalidInput, PolicyError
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
    home_files: HomeFiles | None
    _indexes: PerProcess[IndexCache]
    _traces: PerProcess[TraceWriter]

    @classmethod
    def open(
        cls,
        database: Database,
        encoder: EncoderChoice,
        count: TokenCounter,
        reads_files: bool,
        home_files: HomeFiles | None,
    ) -> Self:
        chosen = choose_encoder(encoder)
        indexes = PerProcess(partial(IndexCache, chosen))
        indexes.get()  # A wrong setting raises now.
        database.on_erasure = lambda scope_ids: indexes.get().drop(scope_ids)
        traces = PerProcess(partial(TraceWriter, database))
        return cls(database, chosen, count, reads_files, home_files, indexes, traces)

    @property
    def indexes(self) -> IndexCache:
        return self._indexes.get()

    @property
    def traces(self) -> TraceWriter:
        return self._traces.get()

    def close(self) -> None:
        self.traces.flush()
        self.database.close()
        self.indexes.drop()


class Transport(Protocol):
    """Carries a handle's calls to a server, in place of `Resources`. It holds no identity."""

    def send(
        self,
        path: str,
        caller: Caller,
        envelope: Mapping[str, Any],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
    ) -> Any:
        """The result of the operation at `path`, or the error that it raised on the server."""

    def close(self) -> None: ...


class Handle:
    """A key, and what its calls run on. It never changes, so threads can share it."""

    def __init__(self, backend: Resources | Transport, caller: Caller) -> None:
        self._backend = backend
        self._caller = caller

    @property
    def _resources(self) -> Resources:
        if not isinstance(self._backend, Resources):
            raise InvalidInput(
                "This needs the database itself. Connect with its URL, not a server's."
            )
        return self._backend

    def _envelope(self) -> dict[str, Any]:
        """What a request has to say for a server to make the same handle."""
        return {"narrow_to": self._caller.narrow_to} if self._caller.narrow_to else {}


class KeyHandle(Handle):
    """A handle that states a key, and reaches no memory."""

    def _begin(self) -> AbstractContextManager[KeyTransaction]:
        return self._resources.database.key_transaction(self._caller)


class ScopedHandle(Handle):
    """A handle that states a key and a scope."""

    def __init__(self, backend: Resources | Transport, access: Access) -> None:
        super().__init__(backend, access.caller)
        self._access = access

    def _begin(self, **changes: Any) -> AbstractContextManager[Transaction]:
        return self._resources.database.transaction(self._present_access(**changes))

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        """Keep the receipt of a refused write. It goes around the transaction that is refused."""
        try:
            yield
        except PolicyError as refusal:
            with self._begin() as tx:
                if tx.policy.receipts.refusal_days:
                    runs.add_refusal(tx, str(refusal))
            raise

    def _envelope(self) -> dict[str, Any]:
        access = self._present_access()
        envelope = super()._envelope() | {"scope": access.scope, "look_down": access.look_down}
        return envelope | ({"in_run": access.run_id} if access.run_id else {})

    def _present_access(self, **changes: Any) -> Access:
        """This handle's access, with the id of any open run that its writes belong to."""
        access = replace(self._access, **changes) if changes else self._access
        for run in reversed(open_runs.get()):
            if (
                not access.run_id
                and run.caller == access.caller
                and covers(run.scope, access.scope)
            ):
                access = replace(access, run_id=run.run_id)
        return access

    def _with_access(self, **changes: Any) -> Self:
        return type(self)(self._backend, replace(self._access, **changes))

    def _with_labels(self, **labels: str) -> Self:
        return self._with_access(scope=handle_scope({**self._access.scope, **labels}))
