"""The runtime connections of one process. A child of `fork` opens its own."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

import psycopg
from psycopg_pool import ConnectionPool, PoolTimeout

from keepwell.db.citus.shard_schema import is_cluster
from keepwell.db.errors import translated
from keepwell.db.keys import tenant_of
from keepwell.db.login import check_runtime_login, connection_options, open_connection
from keepwell.db.transaction import Connection
from keepwell.domain.errors import Unavailable
from keepwell.domain.forking import PerProcess, this_process

_POOL_SIZE = 10
_MOST_FOR_ONE_USER = 7
_WAIT_SECONDS = 3
_WAITS = 20


class Node(Protocol):
    """The connections to the server that holds a tenant."""

    def borrow(self) -> Connection: ...
    def give_back(self, connection: Connection) -> None: ...
    def recover(self, error: psycopg.Error) -> bool: ...
    def spare(self) -> Connection: ...


class Connections:
    """A pool, and one spare connection for background work.

    `locate` gives the URL before each new connection; the embedded store starts its server then.
    `prepare` has to stay off where a pooler may sit in between.
    """

    def __init__(self, locate: Callable[[], str], *, prepare: bool) -> None:
        # Not kept on `self` alone: the pool would then keep the finalizer from ever running.
        urls = self._last_url = [locate()]

        def locate_and_note() -> str:
            urls[0] = locate()
            return urls[0]

        self._locate = locate_and_note
        with open_connection(urls[0]) as connection, translated():
            check_runtime_login(connection)
            self.is_cluster = is_cluster(connection)
        self._options = connection_options(urls[0])
        self._options["prepare_threshold"] = 1 if prepare else None
        self._pools = PerProcess(partial(_ProcessPool, self._locate, self._options))
        self.close = weakref.finalize(self, _close, self._pools)

    @contextmanager
    def share_of(self, api_key: str, user: str | None) -> Iterator[None]:
        """Wait until `user` may have one more connection. Their slow work must not take all."""
        if user is None:
            yield
            return
        share = self._open_pool().share_of((tenant_of(api_key), user))
        if not share.acquire(timeout=_WAITS * _WAIT_SECONDS):
            raise Unavailable("This user's earlier calls are still in progress. Try again later.")
        try:
            yield
        finally:
            share.release()

    def node_for(self, api_key: str) -> Node:
        """Where the key's tenant is. One server holds them all."""
        return self

    def borrow(self) -> Connection:
        pool = self._open_pool()
        for _ in range(_WAITS):
            try:
                return pool.getconn(_WAIT_SECONDS)
            except PoolTimeout:
                # The pool hides why it cannot connect. If this works, it is only busy.
                open_connection(self._locate()).close()
        raise Unavailable(f"All {_POOL_SIZE} connections are busy. Try again with fewer threads.")

    def give_back(self, connection: Connection) -> None:
        self._pools.get().putconn(connection)

    def recover(self, error: psycopg.Error) -> bool:
        """Deal with a transaction's failure to begin. Says whether another try may succeed."""
        if is_dead := isinstance(error, psycopg.OperationalError):
            self._pools.get().drain()  # The other connections are probably dead too.
        return is_dead

    def spare(self) -> Connection:
        """For one thread at a time. It never starts a server that has been stopped."""
        pool = self._open_pool()
        if pool.spare is None or pool.spare.closed:
            pool.spare = Connection.connect(self._last_url[0], **self._options)
        return pool.spare

    def _open_pool(self) -> "_ProcessPool":
        if not self.close.alive:
            raise Unavailable("This store is closed. Call keepwell.connect() again.")
        return self._pools.get()


class _ProcessPool(ConnectionPool[Connection]):
    def __init__(self, locate: Callable[[], str], options: dict[str, Any]) -> None:
        self._process = this_process()
        self.spare: Connection | None = None
        self._shares = weakref.WeakValueDictionary[tuple[int, str], threading.Semaphore]()
        self._sharing = threading.Lock()
        super().__init__(
            locate,
            kwargs=options,
            min_size=0,
            max_size=_POOL_SIZE,
            num_workers=2,
            reconnect_timeout=_WAIT_SECONDS,
            open=True,
        )

    def share_of(self, user: tuple[int, str]) -> threading.Semaphore:
        with self._sharing:
            return self._shares.setdefault(user, threading.Semaphore(_MOST_FOR_ONE_USER))

    def __del__(self) -> None:
        # In a child the pool's threads are gone, and its locks may be held for good.
        if self._process == this_process():
            super().__del__()


def _close(pools: PerProcess[_ProcessPool]) -> None:
    if pool := pools.if_made():
        pool.close()
        if pool.spare:
            pool.spare.close()
