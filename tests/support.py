"""Helpers that tests share."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from psycopg import sql
from psycopg.types.json import Jsonb

from keepwell.db.citus import shard_schema
from keepwell.db.keys import tenant_of
from keepwell.db.login import open_connection

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def user_says(*texts, **fields):
    return [{"role": "user", "content": text, **fields} for text in texts]


def texts(found):
    return [item.text for item in found]


def connected(url, api_key, **options):
    """A plain connection. On a cluster its SQL goes to the key's shard."""
    with open_connection(url) as first:
        if not shard_schema.is_cluster(first):
            return psycopg.connect(url, **options)
        place = shard_schema.locate(first, tenant_of(api_key))
    with open_connection(url := shard_schema.node_url(url, place)) as node:
        cursor = shard_schema.open_shard(node, place["shard"])
    return psycopg.connect(url, cursor_factory=cursor, **options)


@contextmanager
def entered(url, api_key, **labels):
    """A plain SQL transaction as the runtime login, which is rolled back."""
    with connected(url, api_key) as connection, connection.transaction(force_rollback=True):
        connection.execute("SELECT keepwell.enter(%s, %s)", [api_key, Jsonb(labels)])
        yield connection


def tables_holding(owner_url, text):
    """The tables in which `text` appears, as the owner sees them. For proving absence.

    It looks at every tenant, so use a word that no other test does.
    """
    with psycopg.connect(owner_url) as owner:
        tables = owner.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'keepwell'")
        query = sql.SQL("SELECT FROM keepwell.{} t WHERE strpos(lower(t::text), lower(%s)) > 0")
        return [
            name
            for (name,) in tables.fetchall()
            if owner.execute(query.format(sql.Identifier(name)), [text]).rowcount
        ]


def wait_until(condition, seconds=120, *, while_alive=None):
    """The first true value of `condition`. The limit ends a hang, and so does a process's exit."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert while_alive is None or while_alive.poll() is None, "the process has ended"
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def run_keepwell(*arguments, cwd=None, stdin="", **settings):
    """The real command in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "keepwell", *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in settings.items()}},
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
    )
