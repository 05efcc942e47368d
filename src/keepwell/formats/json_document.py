"""Streaming the elements of a JSON array, and finding the next one after a fault."""

import io
import json
import re
from collections.abc import Iterator
from typing import TextIO, TypeAlias

from keepwell.formats.charsets import NOT_TEXT, UNDECODED
from keepwell.formats.fields import DECODER
from keepwell.formats.items import JsonEntry, Problem
from keepwell.formats.salvage import STRAY_FIELD, Damaged, ends_too_soon

MAX_VALUE_CHARS = 64_000_000

Value: TypeAlias = JsonEntry | Damaged | Problem

_CHUNK_CHARS = 1 << 16
_LOOK_AHEAD = 1000
_GAP = re.compile(r"[,\s\ufeff\x00\x1a]*")
_FIRST_FIELDS = re.compile(r'(\{"\w+":)(?:[^{\[]{0,2000}?(, ?"\w+":))?')
_LIST_OF_MESSAGES = re.compile(r'"(?:mapping|chat_messages|messages)":', re.IGNORECASE)
# An object around a list of rows that each stand alone, as Mem0 writes them.
ENVELOPE = re.compile(r'\s*\{[^\[{]{0,1000}?"(?:results|memories)"\s*:\s*\[', re.IGNORECASE)
_ENVELOPE_END = re.compile(r"\][^\[\]{}]*\}")


def too_long(line: int) -> Problem:
    return Problem(f"line {line}", f"a value of over {MAX_VALUE_CHARS:,} characters; skipped")


class Document:
    """Decodes one array element at a time, so that memory is bounded by the largest."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self._line = self._column = 1
        self._in_array = False
        self._indent: str | None = None

    def values(self) -> Iterator[Value]:
        while self._reach_value():
            buffer, at = self._buffer, self._at
            if buffer[at] == ("]" if self._in_array else "["):
                closing = _ENVELOPE_END.match(buffer, at)
                self._move(closing.end() if closing else at + 1)
                self._in_array, self._indent = not self._in_array, None
                continue
            if self._in_array and self._indent is None and buffer[at] == "{":
                self._indent = self._margin()
            try:
                if STRAY_FIELD.match(buffer, at):
                    raise json.JSONDecodeError("Expecting '{'", buffer, at)
                value, end = DECODER.raw_decode(buffer, at)
                if ends_too_soon(value, buffer, end):
                    raise json.JSONDecodeError("An object ends too soon", buffer, end)
            except (ValueError, RecursionError) as error:
                yield from self._after_failure(error)
            else:
                place, is_text = f"line {self._line}", buffer.find(UNDECODED, at, end) < 0
                yield JsonEntry(place, value) if is_text else Problem(place, NOT_TEXT)
                self._move(end)
        if self._in_array:
            yield Problem(f"line {self._line}", "the file is cut off; what came before was read")

    def _margin(self) -> str:
        """The line break and blanks before the current value, if it starts its line."""
        margin = self._buffer[max(self._at - self._column, 0) : self._at]
        return margin if margin.isspace() and margin[0] == "\n" else ""

    def _after_failure(self, error: Exception) -> Iterator[Value]:
        """Read more, or else give up the current value and move to the next."""
        buffer, at = self._buffer, self._at
        boundary = self._boundary()
        following = boundary and not _may_go_on(error) and boundary.search(buffer, at + 1)
        is_too_long = len(buffer) - at >= MAX_VALUE_CHARS
        if not following and not is_too_long and self._read_more():
            return
        if not self._in_array and (envelope := ENVELOPE.match(buffer, at)):
            self._move(envelope.end())  # Row by row, then, to save the sound ones.
            self._in_array = True
        elif is_too_long and not following:
            yield too_long(self._line)
            if not (boundary and self._skip_to(boundary)):
                yield Problem(None, "nothing could be read after that value")
                self._at, self._in_array = len(self._buffer), False
                self._text = io.StringIO()
        else:
            end = following.start() if following else len(buffer)
            if isinstance(error, json.JSONDecodeError):
                error = json.JSONDecodeError(error.msg, buffer[at:end], min(error.pos, end) - at)
            yield Damaged(buffer[at:end], error, self._line, self._column)
            self._move(end)
            self._in_array = self._in_array and bool(following)

    def _boundary(self) -> re.Pattern[str] | None:
        """What the value after a broken one starts with: the same indentation, or first fields."""
        buffer, at = self._buffer, self._at
        if buffer[at] != "{" and not STRAY_FIELD.match(buffer, at):
            return re.compile(r'\n|(?=\{")')  # Stray text between values.
        if not self._in_array:
            return re.compile(r"\n\{")
        if self._indent:
            return re.compile(re.escape(self._indent) + r"\{")
        if not (opening := _FIRST_FIELDS.match(buffer, at)):
            return re.compile(r"\n\{")
        first, second = opening.groups()
        # A conversation and its messages may have the same first field.
        if second and _LIST_OF_MESSAGES.search(buffer, at):
            return re.compile(rf",\s*{re.escape(first)}[^{{\[]{{0,2000}}?{re.escape(second)}")
        return re.compile(rf",\s*{re.escape(first)}")

    def _reach_value(self) -> bool:
        """Move past commas and blanks, with enough read to tell what comes. False at the end."""
        while True:
            self._move(_GAP.match(self._buffer, self._at).end())  # type: ignore[union-attr]
            if len(self._buffer) - self._at > _LOOK_AHEAD or not self._read_more():
                return self._at < len(self._buffer)

    def _skip_to(self, boundary: re.Pattern[str]) -> bool:
        while not (found := boundary.search(self._buffer, self._at + 1)):
            self._move(max(self._at, len(self._buffer) - _CHUNK_CHARS))
            if not self._read_more():
                return False
        self._move(found.start())
        return True

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        if more := self._text.read(max(_CHUNK_CHARS, min(held, MAX_VALUE_CHARS - held))):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        down = self._buffer.count("\n", self._at, to)
        start = self._buffer.rfind("\n", self._at, to) if down else self._at - self._column
        self._line, self._column, self._at = self._line + down, to - start, to


def _may_go_on(error: Exception) -> bool:
    """Whether the value may only be incomplete because the buffer ends."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos < 10
