"""OpenClaw's SQLite store, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path

from keepwell.formats import openclaw
from keepwell.formats.compression import ZSTD_ERRORS, open_zstd
from keepwell.formats.fields import DECODER, Fields, cause_of
from keepwell.formats.items import Event, Item, Problem
from keepwell.formats.json_document import MAX_VALUE_CHARS
from keepwell.formats.passes import read_standing

MAGIC = b"SQLite format 3\x00"


def read(path: Path) -> Iterator[Event]:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = bytes
            database.execute("BEGIN")  # One snapshot, though OpenClaw goes on writing.
            query = "SELECT DISTINCT CAST(session_id AS TEXT) FROM transcript_events"
            for (name,) in database.execute(query).fetchall():
                session = (name or b"").decode(errors="replace")
                yield from read_standing(
                    partial(_entries, database, session),
                    partial(openclaw.read, path=path, session=session),
                    openclaw.abandoned,
                )
    except sqlite3.Error as error:
        yield Problem(None, f"not a readable OpenClaw store ({error}); skipped")


def _entries(database: sqlite3.Connection, session: str) -> Iterator[Item | Problem]:
    query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
    for row in map(Fields, database.execute(query, [session])):
        place = f"session {session}, event {row['seq']}"
        try:
            text = row.get("event_json") or open_zstd(BytesIO(row["event_zstd"])).read(
                MAX_VALUE_CHARS
            )
            entry = DECODER.decode(str(_text(text)).strip("\ufeff\x00"))
        except (KeyError, TypeError, *ZSTD_ERRORS):
            yield Problem(place, "empty, or cannot be unpacked; skipped")
            continue
        except (ValueError, RecursionError) as error:
            yield Problem(place, f"not valid JSON ({cause_of(error)}); skipped")
            continue
        if isinstance(entry, dict) and "timestamp" not in entry:
            entry = Fields(entry, timestamp=_text(row.get("created_at")))
        yield Item(place, entry)


def _text(value: object) -> object:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
