"""Streaming the values of a JSON or JSON Lines file, however it was saved."""

import codecs
import io
import json
from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import BinaryIO, TextIO

from keepwell.formats.items import Item, Problem

MAX_VALUE_CHARS = 64_000_000

_CHUNK_CHARS = 1 << 16
_DECODER = json.JSONDecoder(
    strict=False
)  # Control characters in a string are no reason to lose it.


def read_values(file: BinaryIO) -> Generator[Item | Problem, None, None]:
    """The lines of a JSON Lines file, or the elements of an array, or the one value of a file."""
    text = io.TextIOWrapper(file, _encoding(file), errors="replace")
    try:
        is_document = _is_one_document(text)
        text.seek(0)
        yield from _document(text) if is_document else _lines(text)
    finally:
        if not file.closed:
            text.detach()


def _encoding(file: BinaryIO) -> str:
    head = file.read(_CHUNK_CHARS)
    file.seek(0)
    encoding = json.detect_encoding(head)
    if encoding == "utf-8":
        decoded = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
        # Accents that are all invalid as UTF-8 were saved by a Windows program.
        if "\ufffd" in decoded and decoded.replace("\ufffd", "").isascii():
            return "cp1252"
    return encoding


def _is_one_document(text: TextIO) -> bool:
    lines = filter(None, map(str.strip, iter(lambda: text.readline(_CHUNK_CHARS), "")))
    first, second = islice(chain(lines, ("", "")), 2)
    if first.startswith("["):
        # In JSON Lines, a first line that is an array, or is broken, has whole objects after it.
        opens_array = first == "[" or first[1:].lstrip().startswith("{")
        return (opens_array and not first.endswith("]")) or not second.startswith("{")
    return first == "{" or (first.startswith("{") and second[:1] in ('"', "}", "]"))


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
