"""The runtime connections to a cluster: a pool for each node, and a route for each tenant."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import psycopg
from psycopg import errors

from keepwell.db.citus import shard_schema
from keepwell.db.keys import tenant_of
from keepwell.db.pool import Connections, Node
from keepwell.db.transaction import Connection, Row
from keepwell.domain.errors import Unavailable

_MOVED = "KW005"
# What a call meets where a shard schema used to be.
_GONE = (errors.InvalidSchemaName, errors.UndefinedFunction, errors.UndefinedTable)
_MOST_ROUTES = 100_000  # Anyone can make up a key with a new tenant's number.


class Cluster:
    """Stands in for `seed`, the connections to whichever node the URL names."""

    def __init__(self, seed: Connections, url: str) -> None:
        self._seed, self._url = seed, url
        self._nodes: dict[tuple[str, int], Connections] = {}
        self._routes: dict[int, _Route] = {}
        self.share_of = seed.share_of

    def node_for(self, api_key: str) -> Node:
        tenant = tenant_of(api_key)
        if route := self._routes.get(tenant):
            return route
        if len(self._routes) >= _MOST_ROUTES:
            self._routes.clear()
        for _ in range(2):  # The connection to the seed, and that to the node, may each be dead.
            try:
                return self._find(tenant)
            except psycopg.Error as error:
                if not (isinstance(error, psycopg.OperationalError) or _has_moved(error)):
                    raise
        return self._find(tenant)

    def close(self) -> None:
        for connections in (self._seed, *self._nodes.values()):
            connections.close()

    def _find(self, tenant: int) -> "_Route":
        with _borrowed(self._seed) as seed:
            place = shard_schema.locate(seed, tenant)
        node = self._node(place)
        with _borrowed(node) as connection:
            cursor = shard_schema.open_shard(connection, place["shard"])
        route = self._routes[tenant] = _Route(node, cursor, partial(self._routes.pop, tenant, None))
        return route

    def _node(self, place: Row) -> Connections:
        address = place["host"], place["port"]
        if address not in self._nodes:
            url = shard_schema.node_url(self._url, place)
            self._nodes.setdefault(address, Connections(lambda: url, prepare=False))
        return self._nodes[address]


@dataclass(frozen=True, slots=True)
class _Route:
    """A node's connections, pointed at one shard schema. Any failure has it looked up again."""

    node: Connections
    cursor: type[psycopg.Cursor[Row]]
    forget: Callable[[], object]

    def borrow(self) -> Connection:
        return self._pointed(self.node.borrow)

    def spare(self) -> Connection:
        return self._pointed(self.node.spare)

    def give_back(self, connection: Connection) -> None:
        self.node.give_back(connection)

    def recover(self, error: psycopg.Error) -> bool:
        is_curable = self.node.recover(error) or _has_moved(error)
        if is_curable:
            self.forget()
        return is_curable

    def _pointed(self, take: Callable[[], Connection]) -> Connection:
        try:
            connection = take()
        except (Unavailable, psycopg.OperationalError):
            self.forget()  # A standby may have taken the node's place.
            raise
        connection.cursor_factory = self.cursor
        return connection


def _has_moved(error: psycopg.Error) -> bool:
    return error.sqlstate == _MOVED or isinstance(error, _GONE)


@contextmanager
def _borrowed(connections: Connections) -> Iterator[Connection]:
    connection = connections.borrow()
    try:
        with connection:
            yield connection
    except psycopg.Error as error:
        connections.recover(error)
        raise
    finally:
        connections.give_back(connection)
