"""The SQLite stores of other agents, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from keepwell.formats import openclaw_sqlite, opencode
from keepwell.formats.items import Event, Problem

MAGIC = b"SQLite format 3\x00"


def read(path: Path) -> Iterator[Event]:
    try:
        with snapshot(path) as database:
            named = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [opencode.TABLE])
            reader = opencode if named.fetchone() else openclaw_sqlite
            yield from reader.read_store(database, path)
    except (sqlite3.Error, IndexError) as error:  # A row lacks a column.
        yield Problem(None, f"not a readable OpenClaw or OpenCode store ({error}); skipped")


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """The store at one moment, though its agent goes on writing. Text comes as bytes."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.text_factory = bytes
        database.execute("BEGIN")
        yield database
