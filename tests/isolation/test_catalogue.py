"""Checks on the catalogue, which also hold every future migration to the rules."""

from contextlib import suppress

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege

from support import connected, user_says

OURS = "relnamespace = 'keepwell'::regnamespace"
UNPROTECTED = f"""
SELECT relname FROM pg_class WHERE {OURS} AND (
    relkind IN ('r', 'p') AND NOT (relrowsecurity AND relforcerowsecurity)
    OR relkind = 'm'
    OR relkind = 'v' AND NOT coalesce('security_invoker=true' = ANY (reloptions), false)
)"""


@pytest.fixture
def owner(server):
    with psycopg.connect(server.owner_url()) as owner, owner.transaction(force_rollback=True):
        yield owner


def test_every_table_has_forced_row_level_security(owner):
    assert owner.execute(UNPROTECTED).fetchall() == []


def test_that_check_notices_a_new_table(owner):
    owner.execute("CREATE TABLE keepwell.notes (text text)")
    owner.execute("ALTER TABLE keepwell.notes ENABLE ROW LEVEL SECURITY")
    assert owner.execute(UNPROTECTED).fetchall() == [("notes",)]


def test_keys_on_scoped_tables_include_the_scope(owner):
    """Unique keys ignore policies, so one without the scope would reveal others' rows."""
    query = f"""
    SELECT indexrelid::regclass::text FROM pg_index
    JOIN pg_class ON oid = indrelid JOIN pg_attribute ON attrelid = oid AND attname = 'scope_id'
    WHERE {OURS} AND indisunique AND attnum <> ALL (indkey)
      AND has_table_privilege('keepwell_runtime', oid, 'INSERT')"""
    assert owner.execute(query).fetchall() == []


def test_definer_functions_fix_their_search_path_and_none_is_public(owner):
    query = """
    SELECT proname FROM pg_proc WHERE pronamespace = 'keepwell'::regnamespace AND (
        has_function_privilege('public', oid, 'EXECUTE')
        OR prosecdef AND NOT coalesce(proconfig::text LIKE '%search_path=%', false)
    )"""
    assert owner.execute(query).fetchall() == []


def test_the_runtime_login_owns_nothing_and_sees_nothing_without_a_key(mem, server, owner, api_key):
    mem.remember("We use Postgres")
    mem.session("s").append(user_says("hello"))
    tables = owner.execute(f"SELECT relname FROM pg_class WHERE {OURS} AND relkind = 'r'")
    seen = {}
    with connected(server.url(), api_key, autocommit=True) as runtime:
        assert not runtime.execute("SELECT FROM pg_class WHERE relowner = user::regrole").rowcount
        for (table,) in tables.fetchall():
            with suppress(InsufficientPrivilege):
                seen[table] = runtime.execute(f"TABLE keepwell.{table}").rowcount
    assert {"records", "turns", "scopes"} <= seen.keys()
    assert set(seen.values()) == {0}


def test_every_key_and_reference_starts_from_the_tenant(owner):
    """So that the tables can be distributed by tenant. The queue's would stay on one node."""
    query = """
    SELECT conname FROM pg_constraint
    WHERE connamespace = 'keepwell'::regnamespace AND contype IN ('p', 'u', 'f')
      AND conrelid::regclass::text !~ 'migrations|procrastinate_' AND NOT EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = conrelid AND attname = 'tenant_id' AND attnum = ANY (conkey)
    )"""
    assert owner.execute(query).fetchall() == []
    owner.execute("CREATE TABLE keepwell.notes (id uuid PRIMARY KEY, tenant_id bigint)")
    assert owner.execute(query).fetchall() == [("notes_pkey",)]
