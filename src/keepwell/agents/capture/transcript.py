"""Reading what a transcript has gained, at a cost that does not depend on its length."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from keepwell.domain.text import digest
from keepwell.formats.fields import DECODER, cause_of
from keepwell.formats.items import Did, Event, JsonEntry, Problem, Said
from keepwell.formats.joined_lines import entries_in
from keepwell.formats.plain import session_of_file
from keepwell.formats.sqlite_stores import snapshot

_BATCH_ENTRIES = 100
_BATCH_BYTES = 2_000_000
_TAIL_BYTES = 256
# A reader needs a few earlier lines: the question before an answer, or a message's first copy.
_CONTEXT_LINES = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class Position:
    """How far a transcript is read. In a file, `tail` is a mark of the bytes before `offset`."""

    offset: int = 0
    tail: str = ""
    context_offset: int | None = None


@dataclass(frozen=True, slots=True)
class Batch:
    """What a part of a transcript holds, and where that part ends."""

    events: list[Event]
    end: Position


def read_lines(
    read: Callable[[Iterable[JsonEntry], Path], Iterator[Event]],
    path: Path,
    session: str,
    position: Position,
) -> Batch | None:
    """The next lines of a JSON Lines file. One that was rewritten is read from its start."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if _tail(file, position.offset) != position.tail:
            position = Position()
        start = position.offset
        if not (new := list(_lines(file, start))):
            return None
        end = new[-1][0] + len(new[-1][1])
        context_offset = start if position.context_offset is None else position.context_offset
        earlier = list(_lines(file, context_offset, until=start))
        header = list(islice(_lines(file, 0), 1)) if context_offset else []
        tail = _tail(file, end)
    old, fresh = _entries([*header, *earlier]), _entries(new)
    known = {entry.place for entry in old}
    entries = [one for one in (*old, *fresh) if isinstance(one, JsonEntry)]
    events: list[Event] = [one for one in fresh if isinstance(one, Problem)]
    unnamed = session_of_file(path)  # What a reader calls a session that its file does not name.
    for event in read(entries, path):
        if isinstance(event, Said | Did) and event.session == unnamed:
            event = replace(event, session=session)
        if event.place not in known:
            events.append(event)
    context_offset = [*earlier, *new][-_CONTEXT_LINES:][0][0]
    return Batch(events, Position(offset=end, tail=tail, context_offset=context_offset))


def read_rows(
    rows: Callable[[sqlite3.Connection], Iterable[tuple[Position, JsonEntry | Problem]]],
    read: Callable[[Iterable[JsonEntry]], Iterator[Event]],
    path: Path,
) -> Batch | None:
    """The next of a SQLite store's `rows`, each of which comes with the position after it."""
    if not path.is_file():
        return None
    with snapshot(path) as database:
        found = list(islice(rows(database), _BATCH_ENTRIES))
    if not found:
        return None
    events: list[Event] = [one for _, one in found if isinstance(one, Problem)]
    events += read([one for _, one in found if isinstance(one, JsonEntry)])
    return Batch(events, found[-1][0])


def _lines(file: BinaryIO, start: int, until: int | None = None) -> Iterator[tuple[int, bytes]]:
    """A batch of lines with their offsets, less one that is still being written."""
    file.seek(at := start)
    for line in islice(file, _BATCH_ENTRIES):
        if until is not None and at >= until:
            return
        if not line.endswith(b"\n") and isinstance(_entry("", _text(line)), Problem):
            return
        yield at, line
        at += len(line)
        if until is None and at - start >= _BATCH_BYTES:
            return


def _entries(lines: list[tuple[int, bytes]]) -> list[JsonEntry | Problem]:
    found: list[JsonEntry | Problem] = []
    for at, line in lines:
        place, text = f"byte {at}", _text(line)
        if isinstance(entry := _entry(place, text), JsonEntry):
            found.append(entry)
        else:
            found += [_entry(place, part) for _, part in entries_in(text)]
    return found


def _entry(place: str, text: str) -> JsonEntry | Problem:
    try:
        return JsonEntry(place, DECODER.decode(text))
    except (ValueError, RecursionError) as error:
        return Problem(place, f"not valid JSON ({cause_of(error)}); skipped")


def _text(line: bytes) -> str:
    return line.decode("utf-8-sig", "replace").strip()


def _tail(file: BinaryIO, offset: int) -> str:
    file.seek(start := max(offset - _TAIL_BYTES, 0))
    return digest(file.read(offset - start).hex()).hex()[:16]
