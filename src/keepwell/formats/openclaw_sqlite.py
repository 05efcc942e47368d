"""OpenClaw's SQLite store, which holds the entries of its older session files."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from keepwell.formats import openclaw
from keepwell.formats.charsets import NOT_TEXT, PADDING, UNDECODED, text_stream
from keepwell.formats.compression import open_zstd, unpacking_fault
from keepwell.formats.fields import DECODER, Fields, cause_of
from keepwell.formats.items import Event, JsonEntry, Problem
from keepwell.formats.json_document import MAX_VALUE_CHARS
from keepwell.formats.postprocess import read_standing

_SESSIONS = "SELECT DISTINCT session_id, typeof(session_id) = 'text' FROM transcript_events"
# A column may hold any type. Text that is not UTF-8 can only be passed back as bytes.
_EVENTS = """
    SELECT * FROM transcript_events
    WHERE session_id IS CASE WHEN :is_raw_text THEN CAST(:id AS TEXT) ELSE :id END ORDER BY seq
"""
_LATER_EVENTS = "SELECT * FROM transcript_events WHERE session_id = ? AND seq > ? ORDER BY seq"


def read_store(database: sqlite3.Connection, path: Path) -> Iterator[Event]:
    for stored_id, is_text in database.execute(_SESSIONS).fetchall():
        yield from _session(database, path, stored_id, is_text)


def entries(
    database: sqlite3.Connection, session: str, after: int
) -> Iterator[tuple[int, JsonEntry | Problem]]:
    """A session's entries whose number is above `after`, each with its number."""
    for row in database.execute(_LATER_EVENTS, [session, after]):
        yield from ((row["seq"], entry) for entry in _entries_of(Fields(row), session))


def _session(
    database: sqlite3.Connection, path: Path, stored_id: object, is_text: bool
) -> Iterator[Event]:
    session = "" if stored_id is None else str(stored_id)
    if isinstance(stored_id, bytes):
        try:
            session = stored_id.decode()
        except UnicodeDecodeError:
            session = stored_id.hex()
        else:
            stored_id, is_text = session if is_text else stored_id, False
    if not session:  # They may be of several sessions, so no one branch is the last.
        yield Problem(None, "some events have no session id; all their branches were kept")
    yield from read_standing(
        partial(_entries, database, {"id": stored_id, "is_raw_text": is_text}, session),
        partial(openclaw.read, path=path, session=session),
        openclaw.abandoned if session else None,
    )


def _entries(
    database: sqlite3.Connection, key: dict[str, object], session: str
) -> Iterator[JsonEntry | Problem]:
    for row in database.execute(_EVENTS, key):
        yield from _entries_of(Fields(row), session)


def _entries_of(row: Fields, session: str) -> Iterator[JsonEntry | Problem]:
    place = f"session {session or 'without an id'}, event {_text(row['seq'])}"
    text = _text(row.get("event_json"))
    if not text and isinstance(packed := row.get("event_zstd"), bytes):
        text = _decoded(content := open_zstd(BytesIO(packed)))
        if fault := unpacking_fault(content):
            yield Problem(place, f"cannot be unpacked ({fault}); the rest of it was skipped")
            if not text:
                return
    if not text or UNDECODED in str(text):
        yield Problem(place, NOT_TEXT if text else "empty; skipped")
        return
    try:
        entry = DECODER.decode(str(text))
    except (ValueError, RecursionError) as error:
        yield Problem(place, f"not valid JSON ({cause_of(error)}); skipped")
        return
    if isinstance(entry, dict) and "timestamp" not in entry:
        entry = Fields(entry, timestamp=_text(row.get("created_at")))
    yield JsonEntry(place, entry)


def _text(value: object) -> object:
    return _decoded(BytesIO(value)) if isinstance(value, bytes) else value


def _decoded(content: BinaryIO) -> str:
    with text_stream(content) as text:
        return text.read(MAX_VALUE_CHARS).strip(f"{PADDING} \n")
