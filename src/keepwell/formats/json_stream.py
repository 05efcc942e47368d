"""Streaming the values of a JSON or JSON Lines file, however it was saved."""

import codecs
import io
import json
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from keepwell.formats.items import Item, Problem

MAX_VALUE_CHARS = 64_000_000

_CHUNK_CHARS = 1 << 16
_SNIFFED_CHARS = 1 << 20
_GAP = re.compile(r"[,\s\ufeff\x00\x1a]*")
_OPENING = re.compile(r'\{"\w+"')
# An object around a list of rows that each stand alone, as Mem0 writes them.
_ENVELOPE = re.compile(r'\s*\{[^\[{]{0,1000}?"(?:results|memories)"\s*:\s*\[')
_ENVELOPE_END = re.compile(r"\][^\[\]{}]*\}")
_WINDOWS = "keepwell-cp1252"
_DECODER = json.JSONDecoder(
    strict=False
)  # Control characters in a string are no reason to lose it.


def read_values(file: BinaryIO) -> Generator[Item | Problem, None, None]:
    """The lines of a JSON Lines file, or the elements of an array, or the one value of a file."""
    with text_stream(file) as text:
        is_document = _is_one_document(text)
        text.seek(0)
        yield from _document(text) if is_document else _lines(text)


@contextmanager
def text_stream(file: BinaryIO) -> Iterator[TextIO]:
    """A file as text, in whichever Unicode encoding it has. The file stays open afterwards."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors=_WINDOWS if "utf-8" in encoding else "replace")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 were most likely saved by a Windows program."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WINDOWS, _as_windows_text)


def _is_one_document(text: TextIO) -> bool:
    """It is JSON Lines if one of its first lines, from the margin to the end, is a whole value."""
    lines: list[str] = []
    while len(lines) < 20 and (line := text.readline(_SNIFFED_CHARS)):
        if len(line) == _SNIFFED_CHARS:
            first = (lines or [line])[0].strip()
            return first.startswith("[") or first == "{"
        if line.strip():
            lines.append(line.rstrip())
    if not lines or lines[0].lstrip()[0] not in "[{":
        return False
    if len(lines) == 1:
        return lines[0].lstrip().startswith("[") or bool(_ENVELOPE.match(lines[0]))
    if _is_whole(lines[0]):
        return False
    # In an array, a whole element is followed by a comma or by the closing bracket.
    followers = [*lines[2:], ""]
    return not any(
        _is_whole(line) and not after.lstrip().startswith(("]", ",", "}"))
        for line, after in zip(lines[1:], followers, strict=True)
    )


def _is_whole(line: str) -> bool:
    try:
        return line[0] in "[{" and _DECODER.decode(line) is not None
    except (ValueError, RecursionError):
        return False


def _lines(text: TextIO) -> Iterator[Item | Problem]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_VALUE_CHARS), ""), 1):
        place = f"line {number}"
        if len(line) == MAX_VALUE_CHARS and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(MAX_VALUE_CHARS)
            yield Problem(place, f"over {MAX_VALUE_CHARS:,} characters; skipped")
        elif line := line.strip("\ufeff\x00\x1a \t\r\n"):
            try:
                yield Item(place, _DECODER.decode(line.removesuffix(",")))
            except (ValueError, RecursionError) as error:
                yield Problem(place, f"not valid JSON ({_cause(error)}); skipped")


def _document(text: TextIO) -> Iterator[Item | Problem]:
    """Decode one array element at a time, so that memory is bounded by the largest."""
    buffer, at, line, in_array = "", 0, 1, False
    gap = ""  # Since the last element. The next one starts after the same indentation.
    while True:
        start = _GAP.match(buffer, at).end()  # type: ignore[union-attr]
        gap += buffer[at:start]
        line, at = line + buffer.count("\n", at, start), start
        if buffer[at : at + 1] == ("]" if in_array else "["):
            closing = _ENVELOPE_END.match(buffer, at)
            at, in_array = closing.end() if closing else at + 1, not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, at)
            yield Item(f"line {line}", value)
        except (ValueError, RecursionError) as error:
            held = len(buffer) - at
            following = in_array and not _may_go_on(error) and _next_element(buffer, at, gap)
            if (
                not following
                and held < MAX_VALUE_CHARS
                and (more := text.read(max(_CHUNK_CHARS, held)))
            ):
                buffer, at = buffer[at:] + more, 0
                continue
            if following:
                yield Problem(f"line {line}", f"not valid JSON ({_cause(error)}); skipped")
                end = following
            elif not in_array and (envelope := _ENVELOPE.match(buffer, at)):
                end, in_array = envelope.end(), True  # Row by row, then, to save the sound ones.
            else:
                if held or in_array:
                    yield Problem(f"line {line}", _why_stuck(error, at, held, line))
                return
        line, at, gap = line + buffer.count("\n", at, end), end, ""


def _may_go_on(error: Exception) -> bool:
    """Whether the value may only be incomplete because the buffer ends."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos < 10


def _next_element(buffer: str, at: int, gap: str) -> int | None:
    """Where the element after a broken one starts: as far indented, or with the same first key."""
    if "\n" in gap:
        pattern = re.escape(gap[gap.rindex("\n") :]) + r"\{"
    elif opening := _OPENING.match(buffer, at):
        pattern = r", ?" + re.escape(opening.group())
    else:
        return None
    found = re.compile(pattern).search(buffer, at + 1)
    return found.start() if found else None


def _why_stuck(error: Exception, at: int, held: int, line: int) -> str:
    if held >= MAX_VALUE_CHARS:
        return f"a value is over {MAX_VALUE_CHARS:,} characters; the rest was skipped"
    cause = _cause(error)
    if isinstance(error, json.JSONDecodeError) and (down := error.doc.count("\n", at, error.pos)):
        cause += f" in line {line + down}"
    return f"not valid JSON, or cut off ({cause}); the rest was skipped"


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting").lower()
    return "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
