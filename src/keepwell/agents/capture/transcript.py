"""Reading what a transcript has gained since it was last read."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from keepwell.domain.text import digest
from keepwell.formats import claude_code
from keepwell.formats.items import JsonEntry, Problem, Said
from keepwell.formats.joined_lines import entries_in

_BATCH_LINES = 100
_BATCH_BYTES = 2_000_000
_TAIL_BYTES = 256
_COMMAND = re.compile(r"!|/[\w:-]+(?:\s|$)")


@dataclass(frozen=True, slots=True)
class Batch:
    """Some turns, the lines among them that could not be read, and where they end."""

    said: list[Said]
    problems: list[Problem]
    offset: int
    tail: str


def read_batch(path: Path, session: str, offset: int, tail: str) -> Batch | None:
    """The next lines after `offset`, or None if there are none yet.

    If the bytes before `offset` no longer match `tail`, the file was rewritten and is read anew.
    """
    if not path.is_file():
        return None
    items: list[JsonEntry] = []
    problems: list[Problem] = []
    with path.open("rb") as file:
        start = end = offset if _tail(file, offset) == tail else 0
        file.seek(start)
        for line in file:
            text, place = line.decode("utf-8-sig", "replace"), f"byte {end}"
            try:
                items.append(_item(place, text, session))
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    break  # It is still being written.
                for _, part in entries_in(text.strip()):
                    try:
                        items.append(_item(place, part, session))
                    except (ValueError, RecursionError):
                        problems.append(Problem(place, "not valid JSON; skipped"))
            end += len(line)
            if len(items) + len(problems) >= _BATCH_LINES or end - start >= _BATCH_BYTES:
                break
        if end == start:
            return None
        tail = _tail(file, end)
    found = list(claude_code.read(items, path))
    problems += [one for one in found if isinstance(one, Problem)]
    return Batch([one for one in found if isinstance(one, Said)], problems, end, tail)


def as_turn(prompt: str, session: str, id: str) -> Said | None:
    """A prompt as the transcript's reader will give it, if it is the user's words at all."""
    if _COMMAND.match(prompt):
        return None
    entry = {"type": "user", "uuid": id, "sessionId": session, "message": {"content": prompt}}
    found = next(claude_code.read([JsonEntry("the prompt", entry)], Path()))
    return found if isinstance(found, Said) and found.message["role"] == "user" else None


def _item(place: str, text: str, session: str) -> JsonEntry:
    entry = json.loads(text, strict=False)
    if isinstance(entry, dict):
        entry = {**entry, "sessionId": entry.get("sessionId") or session}
    return JsonEntry(place, entry)


def _tail(file: BinaryIO, offset: int) -> str:
    file.seek(start := max(offset - _TAIL_BYTES, 0))
    return digest(file.read(offset - start).hex()).hex()[:16]
