"""What plain SQL reaches on each node, in the distributed tables, the shards and their views."""

from contextlib import suppress

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege
from psycopg.types.json import Jsonb

from keepwell.db.citus.shard_schema import node_url

from servers import HOST, move_tenant, node_of
from support import user_says

SHOW_SHARDS = "SET citus.show_shards_for_app_name_prefixes = '*'"
RELATIONS = """
SELECT oid::regclass::text FROM pg_class
WHERE relnamespace::regnamespace::text ~ '^keepwell' AND relkind IN ('r', 'v')
"""
OPEN_FUNCTIONS = """
SELECT oid::regprocedure::text FROM pg_proc
WHERE pronamespace::regnamespace::text ~ '^keepwell' AND (
    has_function_privilege('public', oid, 'EXECUTE')
    OR prosecdef AND NOT coalesce(proconfig::text LIKE '%search_path=%', false)
)"""


@pytest.fixture
def filled(nodes, tenants):
    """Two users in each tenant. One tenant has moved and back, which leaves old shards behind."""
    for number, store in tenants.items():
        for user in ("ana", "bo"):
            store.scope(user=user).remember(f"private-{number}-{user} likes tea")
            store.scope(user=user).session("s").append(user_says(f"private-{number}-{user}"))
    for _ in range(2):
        move_tenant(nodes, min(tenants))
        assert tenants[min(tenants)].scope(user="ana").recall("tea")
    return tenants


def runtime_on(node, url):
    connection = psycopg.connect(node_url(url, {"host": HOST, "port": node.port}), autocommit=True)
    connection.execute(SHOW_SHARDS)
    return connection


def readable_rows(connection):
    """Every row of every relation that the connection may read, as text."""
    rows = []
    for (name,) in connection.execute(RELATIONS).fetchall():
        with suppress(InsufficientPrivilege), connection.transaction():
            rows += [row for (row,) in connection.execute(f"SELECT t::text FROM {name} t")]
    return rows


def test_no_node_shows_a_row_without_a_key_or_leaves_a_function_open(nodes, url, filled):
    for node in nodes[:3]:
        with runtime_on(node, url) as runtime:
            assert readable_rows(runtime) == []
            assert runtime.execute(OPEN_FUNCTIONS).fetchall() == []


def test_a_key_shows_only_its_users_rows_and_only_on_its_node(nodes, url, filled):
    number, store = min(filled.items())
    key = store.keys.create("app", user="ana").api_key
    schemas = r"SELECT nspname FROM pg_namespace WHERE nspname ~ '^keepwell_\d+$'"
    entered = []
    for node in nodes[:3]:
        with runtime_on(node, url) as runtime:
            for (schema,) in runtime.execute(schemas).fetchall():
                with suppress(psycopg.Error), runtime.transaction():
                    runtime.execute(f"SELECT {schema}.enter(%s, %s)", [key, Jsonb({"user": "ana"})])
                    entered.append((node, readable_rows(runtime)))
    [(node, rows)] = entered
    private = [row for row in rows if "private-" in row]
    assert node is node_of(nodes, number)
    assert private
    assert all(f"private-{number}-ana" in row for row in private)
