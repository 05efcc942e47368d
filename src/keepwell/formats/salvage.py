"""Finding what is still whole in JSON that is damaged or cut off.

Nothing is repaired, since a guess could change whose words a message holds. A reader puts a
conversation together again from its whole messages, and takes only ids and times from the others.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from keepwell.formats.fields import DECODER, cause_of, folded
from keepwell.formats.items import Problem, mapping

BROKEN = object()
STRAY_FIELD = re.compile(r'[\s,]*"([\w -]+)"\s*:')

_MAX_FAILURES = 1000  # Each one costs a pass over the text.
# Quotes in a string are escaped, so no one's words can pass for the start of a field or an object.
_START = re.compile(r'(?<!\\)"([\w -]{1,200})"\s*:\s*|(?=\{\s*"[\w -]{1,200}"\s*:)')
_AFTER_A_STRING = re.compile(r"[ \t]*(?:[,}\]\n]|\Z)")
_LONG_LINE = 200


class Piece(NamedTuple):
    """A whole value, or `BROKEN` ahead of the pieces of one. An array's element has no name."""

    name: str
    value: Any

    @property
    def field(self) -> str:
        return folded(self.name)


def ends_too_soon(value: Any, text: str, end: int) -> bool:
    """Whether more of an element's fields follow it, as they do when it has lost an inner `{`."""
    stray = STRAY_FIELD.match(text, end)
    return stray is not None and stray[1] not in mapping(value)


def opened(pieces: Iterable[Piece], is_message: Callable[[Any], bool]) -> Iterator[Piece]:
    """With all that holds messages taken apart. After a lost brace they can be at any depth."""
    for piece in pieces:
        if is_message(piece.value) or not _holds(piece.value, is_message):
            yield piece
        else:
            yield Piece(piece.name, BROKEN)
            yield from opened(_parts(piece.value), is_message)


def _holds(value: Any, is_message: Callable[[Any], bool], depth: int = 8) -> bool:
    parts = (part.value for part in _parts(value) if depth)
    return any(is_message(part) or _holds(part, is_message, depth - 1) for part in parts)


def _parts(value: Any) -> list[Piece]:
    if isinstance(value, dict):
        return [Piece(*member) for member in value.items()]
    return [Piece("", element) for element in value] if isinstance(value, list) else []


@dataclass(frozen=True, slots=True)
class Damaged:
    """The text of a value that does not decode, and where in its file it starts."""

    text: str
    error: Exception
    line: int
    column: int = 1

    def problem(self) -> Problem:
        """The report if all of it is lost."""
        place = self._place(getattr(self.error, "pos", 0))
        start = "" if place.partition(",")[0] == f"line {self.line}" else f" from line {self.line}"
        return Problem(place, f"not valid JSON ({cause_of(self.error)}); skipped{start}")

    def sift(self) -> tuple[list[Piece], list[Problem]]:
        """The largest whole values in their order, and a report of each fault among them."""
        pieces: list[Piece] = []
        first = getattr(self.error, "pos", 0)
        faults = {first: (first, cause_of(self.error))}
        at = failures = 0
        while (found := _START.search(self.text, at)) and failures < _MAX_FAILURES:
            start = found.end()
            try:
                value, at = DECODER.raw_decode(self.text, start)
                if isinstance(value, str) and not _AFTER_A_STRING.match(self.text, at):
                    faults[at] = (start, "a quote is missing or not escaped")
                    value, at = BROKEN, start + 1
                elif not found[1] and ends_too_soon(value, self.text, at):
                    value, at = BROKEN, start + 1
            except (ValueError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError):
                    faults.setdefault(error.pos, (error.pos, cause_of(error)))
                value, at, failures = BROKEN, start + 1, failures + 1
            pieces.append(Piece(found[1] or "", value))
        problems = [
            Problem(self._place(where), f"not valid JSON ({cause}); only whole messages were kept")
            for where, cause in faults.values()
        ]
        if found:
            problems.append(Problem(self._place(at), "too many faults; the rest of it was skipped"))
        return pieces, list(dict.fromkeys(problems))

    def _place(self, at: int) -> str:
        down = self.text.count("\n", 0, at)
        column = at - self.text.rfind("\n", 0, at) if down else self.column + at
        return f"line {self.line + down}" + (f", column {column}" if column > _LONG_LINE else "")
