"""The pool of runtime connections, and the only two ways to start a transaction on it."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb
from psycopg_pool import ConnectionPool, PoolTimeout

from keepwell.db.errors import translated
from keepwell.db.login import check_runtime_login, open_connection
from keepwell.db.transaction import Access, Caller, Connection, KeyTransaction, Row, Transaction
from keepwell.domain.errors import Unavailable
from keepwell.domain.policy import Policy

_POOL_SIZE = 10
_WAIT_SECONDS = 3
_WAITS = 20


class Database:
    """Connections as the runtime login.

    `locate` gives the URL before each new connection; the embedded store starts its server then.
    `prepare` has to stay off where a pooler may sit in between.
    """

    def __init__(self, locate: Callable[[], str], *, prepare: bool = False) -> None:
        self._locate = locate
        self._policies: dict[Any, Policy] = {}
        with open_connection(locate()) as connection, translated():
            check_runtime_login(connection)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            locate,
            kwargs={
                "row_factory": dict_row,
                "prepare_threshold": 1 if prepare else None,
                "client_encoding": "UTF8",
                "connect_timeout": 10,
            },
            min_size=0,
            max_size=_POOL_SIZE,
            num_workers=2,
            reconnect_timeout=_WAIT_SECONDS,
            open=True,
        )
        self.close = weakref.finalize(self, self._pool.close)

    @contextmanager
    def transaction(self, access: Access) -> Iterator[Transaction]:
        """A transaction on memory. It commits if the block ends without an error."""
        caller, scope = access.caller, Jsonb(access.scope)
        values = (caller.api_key, scope, caller.narrow_to, access.look_down, access.run_id)
        with self._begin("keepwell.enter(%s, %s, %s, %s, %s)", values) as (connection, identity):
            yield Transaction(connection, identity, self._policies, access)

    @contextmanager
    def key_transaction(self, caller: Caller) -> Iterator[KeyTransaction]:
        """A transaction for keys, roles, policy and jobs."""
        values = (caller.api_key, caller.narrow_to)
        with self._begin("keepwell.identify(%s, %s)", values) as (connection, identity):
            yield KeyTransaction(connection, identity, self._policies)

    @contextmanager
    def _begin(self, entry: str, values: Sequence[object]) -> Iterator[tuple[Connection, Row]]:
        with translated():
            for is_last_try in (False, True):
                connection = self._borrow()
                identity = None
                try:
                    with connection:
                        [row] = connection.execute(f"SELECT {entry} AS identity", values)
                        identity = row["identity"]
                        yield connection, identity
                    return
                except psycopg.OperationalError:
                    # A connection that died while idle has done no work, so trying again is safe.
                    if identity is not None or is_last_try:
                        raise
                    self._pool.drain()
                finally:
                    self._pool.putconn(connection)

    def _borrow(self) -> Connection:
        if self._pool.closed:
            raise Unavailable("This store is closed. Call keepwell.connect() again.")
        for _ in range(_WAITS):
            try:
                return self._pool.getconn(_WAIT_SECONDS)
            except PoolTimeout:
                # The pool hides why it cannot connect. If this works, it is only busy.
                open_connection(self._locate()).close()
        raise Unavailable(f"All {_POOL_SIZE} connections are busy. Try again with fewer threads.")
