"""Streaming the values of a JSON or JSON Lines file, however it was saved."""

import json
import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, TextIO

from keepwell.formats.charsets import NOT_TEXT, PADDING, UNDECODED, text_stream
from keepwell.formats.fields import DECODER
from keepwell.formats.items import JsonEntry, Problem
from keepwell.formats.joined_lines import entries_in
from keepwell.formats.json_document import (
    ENVELOPE,
    MAX_VALUE_CHARS,
    Document,
    Value,
    too_long,
)
from keepwell.formats.salvage import STRAY_FIELD, Damaged

_SNIFFED_CHARS = 1 << 20
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_BLANKS = f"{PADDING} \t\r\n"


def read_values(file: BinaryIO) -> Generator[Value, None, None]:
    """The lines of a JSON Lines file, or the elements of an array, or the one value of a file."""
    with text_stream(file) as text:
        is_document = _is_one_document(text)
        text.seek(0)
        yield from Document(text).values() if is_document else _lines(text)


def _is_one_document(text: TextIO) -> bool:
    """It is JSON Lines if one of its first lines, from the margin to the end, is a whole value."""
    lines: list[str] = []
    while len(lines) < 20 and (line := text.readline(_SNIFFED_CHARS)):
        if not line.strip(_BLANKS).strip():
            continue
        if len(line) == _SNIFFED_CHARS:
            first = (lines or [line])[0].strip(_BLANKS)
            return first.startswith("[") or first == "{" or bool(ENVELOPE.match(first))
        lines.append(line.lstrip(PADDING).rstrip(_BLANKS))
    if not lines or lines[0].lstrip()[0] not in "[{":
        return any(map(STRAY_FIELD.match, lines)) and not any(map(_is_whole, lines))
    if len(lines) == 1:
        return lines[0].lstrip().startswith("[") or bool(ENVELOPE.match(lines[0]))
    if _is_whole(lines[0].lstrip()):
        return False
    # In an array, a whole element is followed by a comma or by the closing bracket.
    followers = [*lines[2:], ""]
    return not any(
        _is_whole(line) and not after.lstrip().startswith(("]", ",", "}"))
        for line, after in zip(lines[1:], followers, strict=True)
    )


def _is_whole(line: str) -> bool:
    try:
        return line[0] in "[{" and DECODER.decode(line) is not None
    except (ValueError, RecursionError):
        return line[0] == "{" and len(list(entries_in(line))) > 1


def _lines(text: TextIO) -> Iterator[Value]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_VALUE_CHARS), ""), 1):
        if len(line) == MAX_VALUE_CHARS and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(MAX_VALUE_CHARS)
            yield too_long(number)
        elif line := line.strip(_BLANKS):
            value = _decoded(line, number)
            parts = list(entries_in(line)) if not isinstance(value, JsonEntry) else []
            if len(parts) > 1:
                yield from (_decoded(part, number, offset + 1) for offset, part in parts)
            else:
                yield value


def _decoded(text: str, line: int, column: int = 1) -> Value:
    if UNDECODED in text:
        return Problem(f"line {line}", NOT_TEXT)
    try:
        return JsonEntry(f"line {line}", DECODER.decode(_encoded_once(text.removesuffix(","))))
    except (ValueError, RecursionError) as error:
        return Damaged(getattr(error, "doc", text), error, line, column)


def _encoded_once(line: str) -> str:
    """Letta encodes some files twice. This undoes that even if the outer string is damaged."""
    if not line.startswith('"{'):
        return line
    inner = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), line[1:].removesuffix('"'))
    return inner.replace("\n", " ")  # In the file it is all one line.
