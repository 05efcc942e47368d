"""A transaction that has stated who it is. Every service takes one as an argument."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol, TypeAlias

import psycopg
from psycopg.types.json import Jsonb

from keepwell.db.errors import savepoint
from keepwell.domain.errors import KeepwellError
from keepwell.domain.policy import Policy, policy_from
from keepwell.domain.scope import Scope

Row: TypeAlias = dict[str, Any]
Connection: TypeAlias = psycopg.Connection[Row]
PolicyCache: TypeAlias = MutableMapping[tuple[int, int, int], Policy]  # By epoch, tenant, version.

_CROSSED = (
    "The database answered for a scope that this call did not ask for, so the answer was withheld."
    " Check that no proxy shares a connection within a transaction, and run `keepwell doctor`."
)


@dataclass(frozen=True, slots=True)
class Caller:
    """A key, and optionally a role to narrow its rights to."""

    api_key: str = field(repr=False)
    narrow_to: str | None = None


@dataclass(frozen=True, slots=True)
class Access:
    """All that a transaction on memory states: who asks, for which scope, in which run."""

    caller: Caller
    scope: Scope
    look_down: bool = False
    run_id: str | None = None

    @property
    def key(self) -> Hashable:
        """Equal for two accesses that see the same."""
        return self.caller, frozenset(self.scope.items()), self.look_down


@dataclass(frozen=True, slots=True)
class VisibleScope:
    """A scope that the transaction could read when it began, and how far it had changed."""

    id: int
    labels: Scope
    changes: int
    generation: str


def visible_scopes(identity: Row) -> list[VisibleScope]:
    # Counters repeat once the database has gone back in time, so a generation ends with its epoch.
    return [
        VisibleScope(id, labels, changes, f"{identity['epoch']} {generation}")
        for id, labels, changes, generation in identity["scopes"]
    ]


def check_identity(identity: Row, access: Access) -> None:
    """Raise unless this is the database's answer to `access`, and no other's."""
    # A merged project comes back under its present name.
    stated, asked = identity["labels"], access.scope
    if stated.keys() != asked.keys() or any(stated[n] != asked[n] for n in asked if n != "project"):
        raise KeepwellError(_CROSSED)
    for _, labels, *_ in identity["scopes"]:
        _check_reach(stated, labels, access.look_down)


def _check_reach(asked: Scope, labels: Scope | None, look_down: bool) -> None:
    """The second line of defence. Row-level security is the first, and cannot see a mixed reply."""
    if labels is None or any(
        asked.get(name, value if look_down else None) != value for name, value in labels.items()
    ):
        raise KeepwellError(_CROSSED)


class KeyTransaction:
    """A transaction with a key and no scope. It sees no memory."""

    def __init__(self, connection: Connection, identity: Row, policies: PolicyCache) -> None:
        self.connection = connection
        self.epoch: int = identity["epoch"]
        self.tenant: int = identity["tenant"]
        self.key_id: str = identity["key_id"]
        self.role: str = identity["role"]
        self.bound_user: str | None = identity["user"]
        self.policy_version: int = identity["policy_version"]
        self._policies = policies

    @property
    def policy(self) -> Policy:
        """The tenant's write policy. A version never changes, so each is fetched once."""
        version = (self.epoch, self.tenant, self.policy_version)
        if version not in self._policies:
            [row] = self.rows("SELECT version, settings FROM keepwell.current_policy()")
            self.policy_version = row["version"]
            version = (self.epoch, self.tenant, self.policy_version)
            self._policies[version] = policy_from(row["settings"])
        return self._policies[version]

    def rows(self, query: str, /, **values: object) -> list[Row]:
        """Run `query`, which may use `%(tenant)s` beside the given values."""
        cursor = self.connection.execute(query, {"tenant": self.tenant, **values})
        return cursor.fetchall() if cursor.description else []

    def stream(self, query: str, /, **values: object) -> Iterator[Row]:
        """Like `rows`, but one at a time. Nothing else can run until the last has been taken."""
        cursor = self.connection.cursor(binary=True)
        yield from cursor.stream(query, {"tenant": self.tenant, **values})

    def value(self, query: str, /, **values: object) -> Any:
        """The first value of the first row, or None if there is no row."""
        rows = self.rows(query, **values)
        return next(iter(rows[0].values())) if rows else None

    def run_many(self, query: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Run `query` for each of `rows`, in one round trip."""
        self.connection.cursor().executemany(query, [{"tenant": self.tenant, **r} for r in rows])

    def savepoint(self) -> AbstractContextManager[object]:
        """A block whose changes are rolled back if it raises, while the transaction goes on."""
        return savepoint(self.connection)


class Transaction(KeyTransaction):
    """A transaction for one handle. Row-level security confines each statement to its scope."""

    def __init__(
        self, connection: Connection, identity: Row, policies: PolicyCache, access: Access
    ) -> None:
        check_identity(identity, access)
        super().__init__(connection, identity, policies)
        self.scope: Scope = identity["labels"]  # A merged project has its present name here.
        self.user = access.scope["user"]
        self.look_down = access.look_down
        self.run_id = access.run_id
        self.visible = visible_scopes(identity)
        self.access = access
        self._labels = {scope.id: scope.labels for scope in self.visible}

    def rows(self, query: str, /, **values: object) -> list[Row]:
        """Raises if a row's `scope_id` is that of a scope which this handle did not ask for."""
        rows = super().rows(query, **values)
        if rows and "scope_id" in rows[0]:
            for scope_id in {row["scope_id"] for row in rows} - self._labels.keys():
                self.labels_of(scope_id)
        return rows

    def labels_of(self, scope_id: int) -> Scope:
        """The labels of the scope of a row that this transaction has read."""
        if scope_id not in self._labels:  # Made since the transaction began.
            labels = self.value(
                "SELECT labels FROM keepwell.scopes"
                " WHERE tenant_id = %(tenant)s AND scope_id = %(id)s",
                id=scope_id,
            )
            _check_reach(self.scope, labels, self.look_down)
            self._labels[scope_id] = labels
        return dict(self._labels[scope_id])

    def resolved(self, scope: Scope) -> Scope:
        """A part of the handle's scope as the database knows it, after any project merge."""
        return {name: self.scope.get(name, value) for name, value in scope.items()}

    def may(self, right: str, scope: Scope) -> bool:
        """Whether the key holds `right` on `scope`."""
        query = "SELECT keepwell.may(%(right)s, %(scope)s)"
        return bool(self.value(query, right=right, scope=Jsonb(scope)))

    def require(self, right: str, scope: Scope) -> None:
        """Raise `AccessDenied` unless the key holds `right` on `scope`."""
        self.rows("SELECT keepwell.require(%(right)s, %(scope)s)", right=right, scope=Jsonb(scope))

    def open_scope(self, right: str, scope: Scope) -> int:
        """The id of `scope`, made if need be. Raises unless the key holds `right` on it."""
        query = "SELECT keepwell.open_scope(%(right)s, %(scope)s)"
        scope_id: int = self.value(query, right=right, scope=Jsonb(scope))
        self._labels[scope_id] = scope
        return scope_id

    def lock_for_write(self, *scopes: Scope) -> datetime:
        """Wait until no one else changes this user's records, or shared ones if `scopes` has any.

        The user's lock always comes first, so two writers cannot deadlock. Returns the time.
        """
        now: datetime = self.value(
            "SELECT keepwell.own_clock()"
            " FROM keepwell.lock_for_write(%(tenant)s, %(user)s, %(shared)s)",
            user=self.user,
            shared=any("user" not in scope for scope in scopes),
        )
        return now

    def now(self) -> datetime:
        """The database's time, which all machines share. It is never before the latest write."""
        now: datetime = self.value("SELECT keepwell.own_clock()")
        return now

    def started_at(self) -> datetime:
        """The `updated_at` of every row that this transaction changes."""
        started_at: datetime = self.value("SELECT now()")
        return started_at


class Begin(Protocol):
    """Opens a handle's transactions, for a service that needs several. `changes` alter `Access`."""

    def __call__(self, **changes: Any) -> AbstractContextManager[Transaction]: ...
