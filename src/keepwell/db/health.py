"""Queries for the gauges, and the canary's way of changing identity inside one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.types.json import Jsonb

from keepwell.db.errors import translated
from keepwell.db.transaction import Access, KeyTransaction, Transaction
from keepwell.domain.health import Backlog


def review_backlog(tx: KeyTransaction) -> Backlog:
    [row] = tx.rows("SELECT * FROM keepwell.review_backlog()")
    return Backlog(**row)


@contextmanager
def rehearsal(tx: KeyTransaction) -> Iterator[None]:
    """A block of which nothing lasts, neither its rows nor the identities that it took on."""
    with translated(), tx.connection.transaction(force_rollback=True):
        yield


def enter(tx: KeyTransaction, access: Access) -> Transaction:
    """Go on under another key, held to that key's rights as in a transaction of its own."""
    identity = tx.value(
        "SELECT keepwell.enter(%(key)s, %(scope)s, %(narrow_to)s, %(look_down)s)",
        key=access.caller.api_key,
        scope=Jsonb(access.scope),
        narrow_to=access.caller.narrow_to,
        look_down=access.look_down,
    )
    return Transaction(tx.connection, identity, tx._policies, access)


def require_tenant_wide(tx: KeyTransaction, api_key: str, right: str) -> None:
    tx.rows("SELECT keepwell.identify(%(key)s)", key=api_key)
    tx.rows("SELECT keepwell.require_tenant_wide(%(right)s)", right=right)
