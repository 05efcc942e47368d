"""Whole stores of a test's own: each is another database on the one test server."""

from contextlib import ExitStack
from dataclasses import dataclass
from uuid import uuid4

import psycopg
import pytest
from archive import sample
from psycopg import sql
from psycopg.conninfo import make_conninfo

import keepwell
from keepwell.admin.archive import export_store, import_file
from keepwell.db.provision import provision


@dataclass
class Site:
    owner_url: str
    url: str
    key: str
    store: keepwell.Store

    def take(self, path, **options):
        return import_file(path, owner_url=self.owner_url, api_key=self.key, **options)

    def export(self, path):
        export_store(path, owner_url=self.owner_url)
        return path

    def contents(self):
        """Every row as it is stored, counters included."""
        with psycopg.connect(self.owner_url) as owner:
            tables = owner.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'keepwell'")
            query = sql.SQL("SELECT t::text FROM keepwell.{} t ORDER BY 1")
            return {
                name: owner.execute(query.format(sql.Identifier(name))).fetchall()
                for (name,) in tables.fetchall()
                if name != "traces"
            }


@pytest.fixture(scope="module")
def new_database(server):
    """Makes an empty database, and gives the owner's and the runtime login's URL."""
    with ExitStack() as made, psycopg.connect(server.owner_url(), autocommit=True) as owner:

        def make():
            name = f"d{uuid4().hex}"
            owner.execute(f"CREATE DATABASE {name}")
            made.callback(owner.execute, f"DROP DATABASE {name} WITH (FORCE)")
            return [make_conninfo(url, dbname=name) for url in (server.owner_url(), server.url())]

        yield make
        made.close()


@pytest.fixture(scope="module")
def new_site(new_database):
    with ExitStack() as stores:

        def make():
            owner_url, url = new_database()
            key = provision(owner_url).api_key
            store = stores.enter_context(keepwell.connect(url, api_key=key))
            return Site(owner_url, url, key, store)

        yield make


@pytest.fixture(scope="module")
def origin(new_site):
    """A store with the sample in it. Tests leave it as it is."""
    site = new_site()
    sample.fill(site.store)
    return site


@pytest.fixture(scope="module")
def whole(origin, tmp_path_factory):
    return origin.export(tmp_path_factory.mktemp("export") / "whole.jsonl")


@pytest.fixture
def here(server, api_key, store):
    """The test's own tenant, among the many on the test server."""
    return Site(server.owner_url(), server.url(), api_key, store)
