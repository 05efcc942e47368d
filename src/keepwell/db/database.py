"""The only ways to start a transaction as the runtime login."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from copy import copy
from typing import Any, Self

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.types.json import Jsonb

from keepwell.db.citus.routing import Cluster
from keepwell.db.errors import savepoint, translated
from keepwell.db.migrate import OtherRelease, shipped_migrations
from keepwell.db.pool import Connections, Node
from keepwell.db.transaction import (
    Access,
    Caller,
    Connection,
    KeyTransaction,
    PolicyCache,
    Row,
    Transaction,
    check_identity,
)
from keepwell.domain.errors import AccessDenied, KeepwellError
from keepwell.monitoring.calls import count_denial

_IDENTIFY = "keepwell.identify(%(key)s, %(narrow_to)s)"
_ENTER = "keepwell.enter_scope(%(key)s, %(labels)s, %(narrow_to)s, %(look_down)s, %(run)s)"
# A machine that loses power closes no connection, and would keep its locks for hours.
_LIMIT_SILENCE = "set_config('idle_in_transaction_session_timeout', '5min', true)"
# The holder of a lock may be waiting in Python for this thread, which PostgreSQL cannot see.
_LIMIT_WAITS = "SET LOCAL lock_timeout = '500ms'"


class Database:
    """Transactions as the runtime login. The arguments are those of `Connections`."""

    def __init__(self, locate: Callable[[], str], *, prepare: bool = False) -> None:
        self._policies: PolicyCache = {}
        self._joint: Connection | None = None
        self._is_within = False
        self._stated: Transaction | None = None  # Whose identity the joint transaction has now.
        self._migration = max(shipped_migrations())
        self._last_seen: dict[int, tuple[int, int]] = {}  # Each tenant's epoch and erasures.
        # Told which scopes a cache must drop, or None for all.
        self.on_erasure: Callable[[list[int] | None], None] = lambda scope_ids: None
        server = Connections(locate, prepare=prepare)
        self._connections = Cluster(server, locate()) if server.is_cluster else server
        self.close = self._connections.close

    @property
    def is_joined(self) -> bool:
        return self._joint is not None

    @contextmanager
    def transaction(self, access: Access) -> Iterator[Transaction]:
        """A transaction on memory. It commits if the block ends without an error."""
        with (
            self._counting_denials(access.caller),
            self._begin(_ENTER, _entry(access)) as (connection, identity),
        ):
            tx = Transaction(connection, identity, self._policies, access)
            yield tx
        if self._joint is not None:
            self._stated = tx

    def continued(self, access: Access) -> AbstractContextManager[Transaction]:
        """Like `transaction`, but within `joined` it may go on under the identity last stated.

        It is for bookkeeping that reads no memory, and whose failure ends the whole.
        """
        if self._stated and self._stated.access == access:
            return nullcontext(self._stated)
        return self.transaction(access)

    def statement(self, access: Access, expression: str, **values: object) -> tuple[Row, Any]:
        """The identity and the value of an SQL `expression` on it, in a single round trip.

        The one statement is the whole transaction. It has to be safe to run twice.
        """
        query = f"SELECT identity, {expression} AS value FROM {_ENTER} AS identity"
        row = self._alone(query, _entry(access) | values, access.caller, access.scope["user"])
        check_identity(row["identity"], access)
        return row["identity"], row["value"]

    def check_key(self, caller: Caller) -> None:
        """Raise unless the key is good. It takes a single round trip."""
        self._alone(f"SELECT {_IDENTIFY} AS identity", _key(caller), caller, None)

    def _alone(self, query: str, values: Row, caller: Caller, user: str | None) -> Row:
        def run(node: Node) -> Row:
            connection = node.borrow()
            try:
                connection.autocommit = True
                [row] = connection.execute(query, values).fetchall()
                self._noted(connection, row["identity"], caller.api_key)
                return row
            finally:
                if connection.info.transaction_status == TransactionStatus.IDLE:
                    connection.autocommit = False
                else:
                    connection.close()
                node.give_back(connection)

        share = self._connections.share_of(caller.api_key, user)
        with self._counting_denials(caller), share, translated():
            node = self._connections.node_for(caller.api_key)
            try:
                return run(node)
            except psycopg.Error as error:
                if not node.recover(error):
                    raise
                return run(self._connections.node_for(caller.api_key))

    @contextmanager
    def background_transaction(self, access: Access) -> Iterator[Transaction]:
        """Like `transaction`, for one thread at a time that no caller waits for.

        It takes no connection from the pool, and never starts a server that has been stopped.
        """
        with translated():
            for is_last_try in (False, True):
                node = self._connections.node_for(access.caller.api_key)
                connection, row = node.spare(), None
                try:
                    with connection.transaction():
                        connection.execute(_LIMIT_WAITS)
                        [row] = connection.execute(f"SELECT {_ENTER} AS identity", _entry(access))
                        self._check_release(row["identity"])
                        yield Transaction(connection, row["identity"], self._policies, access)
                    return
                except psycopg.Error as error:
                    if row is not None or not node.recover(error) or is_last_try:
                        raise

    @contextmanager
    def key_transaction(self, caller: Caller) -> Iterator[KeyTransaction]:
        """A transaction for keys, roles, policy and jobs."""
        with (
            self._counting_denials(caller),
            self._begin(_IDENTIFY, _key(caller)) as (connection, identity),
        ):
            yield KeyTransaction(connection, identity, self._policies)

    @contextmanager
    def joined(self, caller: Caller, access: Access | None = None) -> Iterator[Self]:
        """This database for one thread, whose transactions all commit as the block ends, or none.

        Each still states its own identity, so they follow one another and do not nest. The first
        identity is that of `access`, if one is given.
        """
        entry, values = (_ENTER, _entry(access)) if access else (_IDENTIFY, _key(caller))
        joined = copy(self)
        # A policy that is rolled back must not stay cached under its version.
        policies = joined._policies = ChainMap({}, self._policies)
        with ExitStack() as stack:
            with self._counting_denials(caller):
                begun = self._begin(f"{_LIMIT_SILENCE}, {entry}", values)
                connection, identity = stack.enter_context(begun)
            joined._joint = connection
            if access:
                joined._stated = Transaction(connection, identity, policies, access)
            yield joined
        self._policies.update(policies.maps[0])

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Within `joined`: a block whose transactions are all rolled back if it raises."""
        if self._joint is None:
            raise RuntimeError("Only joined transactions can be rolled back together.")
        try:
            with savepoint(self._joint):
                yield
        finally:
            self._stated = None

    @contextmanager
    def _counting_denials(self, caller: Caller) -> Iterator[None]:
        try:
            yield
        except AccessDenied:
            # The entry call may be what raised, so the key's own role has to be asked for.
            role, values = None, {"key": caller.api_key, "narrow_to": None}
            with suppress(KeepwellError), self._begin(_IDENTIFY, values) as (_, identity):
                role = identity["role"]
            count_denial(role)
            raise

    def _begin(self, entry: str, values: Row) -> AbstractContextManager[tuple[Connection, Row]]:
        if self._joint is None:
            return self._begin_alone(entry, values)
        return self._begin_within(self._joint, entry, values)

    @contextmanager
    def _begin_within(
        self, connection: Connection, entry: str, values: Row
    ) -> Iterator[tuple[Connection, Row]]:
        if self._is_within:
            raise RuntimeError("A nested transaction would change the identity of the outer one.")
        self._is_within, self._stated = True, None
        try:
            with savepoint(connection):
                [row] = connection.execute(f"SELECT {entry} AS identity", values)
                yield connection, row["identity"]
        finally:
            self._is_within = False

    @contextmanager
    def _begin_alone(self, entry: str, values: Row) -> Iterator[tuple[Connection, Row]]:
        user = values["labels"].obj["user"] if "labels" in values else None
        with self._connections.share_of(values["key"], user), translated():
            for is_last_try in (False, True):
                node = self._connections.node_for(values["key"])
                connection = node.borrow()
                identity = None
                try:
                    with connection:
                        [row] = connection.execute(f"SELECT {entry} AS identity", values)
                        identity = self._noted(connection, row["identity"], values["key"])
                        yield connection, identity
                    return
                except psycopg.Error as error:
                    # Until it has an identity it has done no work, so trying again is safe.
                    if identity is not None or not node.recover(error) or is_last_try:
                        raise
                finally:
                    node.give_back(connection)

    def _noted(self, connection: Connection, identity: Row, key: str) -> Row:
        """Catch up with what other processes have done to the store as a whole."""
        self._check_release(identity)
        tenant, present = identity["tenant"], (identity["epoch"], identity["erasures"])
        epoch, known = self._last_seen.setdefault(tenant, present)
        if epoch != identity["epoch"]:
            self._last_seen[tenant] = present
            self.on_erasure(None)
        elif known < identity["erasures"]:
            # Only a lone statement has lost its identity by now.
            stated = "FROM keepwell.identify(%(key)s)" if connection.autocommit else ""
            query = f"SELECT keepwell.scopes_erased_since(%(known)s) AS ids {stated}"
            [row] = connection.execute(query, {"key": key, "known": known})
            self._last_seen[tenant] = present
            self.on_erasure(row["ids"])
        return identity

    def _check_release(self, identity: Row) -> None:
        if identity.get("migration") != self._migration:
            raise OtherRelease(
                "Another release of Keepwell has changed this store since this process connected."
                " Restart it with that release."
            )


def _key(caller: Caller) -> Row:
    return {"key": caller.api_key, "narrow_to": caller.narrow_to}


def _entry(access: Access) -> Row:
    return {
        "key": access.caller.api_key,
        "labels": Jsonb(access.scope),
        "narrow_to": access.caller.narrow_to,
        "look_down": access.look_down,
        "run": access.run_id,
    }
