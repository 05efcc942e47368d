from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import keepwell
from keepwell.db.migrate import shipped_migrations
from keepwell.db.provision import provision


@pytest.fixture
def empty_database(server):
    name = f"test_{uuid4().hex}"
    with psycopg.connect(server.owner_url(), autocommit=True) as owner:
        owner.execute(f"CREATE DATABASE {name}")
    return make_conninfo(server.owner_url(), dbname=name)


def test_a_login_that_bypasses_row_level_security_is_refused(server, api_key):
    with pytest.raises(keepwell.AccessDenied, match="keepwell db init"):
        keepwell.connect(server.owner_url(), api_key=api_key)


@pytest.mark.parametrize("key", [None, "", "wrong", "kw_1_wrong", "kw_99999999999999999999_x"])
def test_a_wrong_key_is_refused_at_once(server, key):
    with pytest.raises(keepwell.AccessDenied):
        keepwell.connect(server.url(), api_key=key)


def test_a_bad_url_says_so_without_its_password(tmp_path):
    with pytest.raises(keepwell.InvalidInput) as unreadable:
        keepwell.connect("mysql://ana:hunter2@db", api_key="x")
    with pytest.raises(keepwell.Unavailable) as absent:
        keepwell.connect(f"postgresql://ana:hunter2@/db?host={tmp_path}", api_key="x")
    assert "hunter2" not in f"{unreadable.value} {absent.value}"


def test_a_closed_store_says_so(store, mem):
    store.close()
    with pytest.raises(keepwell.Unavailable, match="closed"):
        mem.records()


def test_migrations_started_together_are_applied_once(empty_database):
    login = f"app_{uuid4().hex}"
    with ThreadPoolExecutor() as threads:
        runs = list(threads.map(lambda _: provision(empty_database, login=login), range(3)))
    [first] = [run for run in runs if run.migrations]
    assert len(first.migrations) == len(shipped_migrations())
    with keepwell.connect(first.url, api_key=first.api_key) as store:
        assert store.scope(user="ana").remember("We use Postgres").outcome == "stored"

    with psycopg.connect(empty_database) as owner:
        owner.execute("INSERT INTO keepwell.migrations VALUES (9999, 'from a later release')")
    with pytest.raises(keepwell.Unavailable, match="newer Keepwell"):
        keepwell.connect(first.url, api_key=first.api_key)
