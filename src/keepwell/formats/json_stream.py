"""Streaming the values of a JSON or JSON Lines file, however it was saved."""

import codecs
import io
import json
from collections.abc import Generator, Iterator
from typing import BinaryIO, TextIO

from keepwell.formats.items import Item, Problem

MAX_VALUE_CHARS = 64_000_000

_CHUNK_CHARS = 1 << 16
_SNIFFED_CHARS = 1 << 20
_WINDOWS = "keepwell-cp1252"
_DECODER = json.JSONDecoder(
    strict=False
)  # Control characters in a string are no reason to lose it.


def read_values(file: BinaryIO) -> Generator[Item | Problem, None, None]:
    """The lines of a JSON Lines file, or the elements of an array, or the one value of a file."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors=_WINDOWS if "utf-8" in encoding else "replace")
    try:
        is_document = _is_one_document(text)
        text.seek(0)
        yield from _document(text) if is_document else _lines(text)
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
            return (lines or [line])[0].lstrip().startswith("[")
        if line.strip():
            lines.append(line.rstrip())
    if not lines or lines[0].lstrip()[0] not in "[{":
        return False
    if len(lines) == 1:
        return lines[0].lstrip().startswith("[")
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
    buffer, line, in_array = "", 1, False
    while True:
        rest = buffer.lstrip(", \t\r\n\ufeff\x00\x1a")
        line += buffer.count("\n", 0, len(buffer) - len(rest))
        buffer = rest
        if buffer[:1] == ("]" if in_array else "["):
            buffer, in_array = buffer[1:], not in_array
            continue
        try:
            value, end = _DECODER.raw_decode(buffer)
        except (ValueError, RecursionError) as error:
            if len(buffer) < MAX_VALUE_CHARS and (
                more := text.read(max(_CHUNK_CHARS, len(buffer)))
            ):
                buffer += more
                continue
            if buffer or in_array:
                cause = f"not valid JSON ({_cause(error)})" if buffer else "the file is cut off"
                yield Problem(f"line {line}", f"{cause}; the rest was skipped")
            return
        yield Item(f"line {line}", value)
        line += buffer.count("\n", 0, end)
        buffer = buffer[end:]


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting").lower()
    return "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
