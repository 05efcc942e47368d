"""A worker's key, and the queue as its owner and as plain SQL see it."""

from contextlib import contextmanager

import psycopg
import pytest


@pytest.fixture
def worker_key(store):
    return store.keys.create("worker").api_key


@pytest.fixture
def worker(store, worker_key):
    return store.with_key(worker_key)


@pytest.fixture
def owner_sql(server, api_key):
    """Runs a statement as the owner, to look behind the scenes or to let time pass."""

    def run(query, **values):
        with psycopg.connect(server.owner_url(), options="-c search_path=keepwell") as owner:
            cursor = owner.execute(query, {"tenant": int(api_key.split("_")[1]), **values})
            return cursor.fetchall() if cursor.description else None

    return run


@pytest.fixture
def sql_with(server):
    """Gives a transaction as the runtime login, under a key or none."""

    @contextmanager
    def begin(key):
        with psycopg.connect(server.url(), options="-c search_path=keepwell") as connection:
            if key:
                connection.execute("SELECT identify(%s)", [key])
            yield connection

    return begin
