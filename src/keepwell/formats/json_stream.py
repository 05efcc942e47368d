"""Streaming the values of a JSON or JSON Lines file, however it was saved."""

import codecs
import io
import json
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from keepwell.formats.fields import DECODER
from keepwell.formats.items import Item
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
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")
_WINDOWS = "keepwell-cp1252"


def read_values(file: BinaryIO) -> Generator[Value, None, None]:
    """The lines of a JSON Lines file, or the elements of an array, or the one value of a file."""
    with text_stream(file) as text:
        is_document = _is_one_document(text)
        text.seek(0)
        yield from Document(text).values() if is_document else _lines(text)


@contextmanager
def text_stream(file: BinaryIO) -> Iterator[TextIO]:
    """A file as text, in whichever Unicode encoding it has. The file stays open afterwards."""
    start = file.read(4)
    encoding = json.detect_encoding(start) if any(start) else "utf-8"  # A crash leaves NULs.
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
    if surrogate := _SURROGATE.match(error.object, error.start):
        return "\ufffd", surrogate.end()
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WINDOWS, _as_windows_text)


def _is_one_document(text: TextIO) -> bool:
    """It is JSON Lines if one of its first lines, from the margin to the end, is a whole value."""
    lines: list[str] = []
    while len(lines) < 20 and (line := text.readline(_SNIFFED_CHARS)):
        if len(line) == _SNIFFED_CHARS:
            first = (lines or [line])[0].strip()
            return first.startswith("[") or first == "{" or bool(ENVELOPE.match(first))
        if line.strip():
            lines.append(line.rstrip())
    if not lines or lines[0].lstrip()[0] not in "[{":
        return any(map(STRAY_FIELD.match, lines)) and not any(map(_is_whole, lines))
    if len(lines) == 1:
        return lines[0].lstrip().startswith("[") or bool(ENVELOPE.match(lines[0]))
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
        return line[0] in "[{" and DECODER.decode(line) is not None
    except (ValueError, RecursionError):
        return False


def _lines(text: TextIO) -> Iterator[Value]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_VALUE_CHARS), ""), 1):
        if len(line) == MAX_VALUE_CHARS and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(MAX_VALUE_CHARS)
            yield too_long(number)
        elif line := line.strip("\ufeff\x00\x1a \t\r\n"):
            try:
                yield Item(f"line {number}", DECODER.decode(_encoded_once(line.removesuffix(","))))
            except (ValueError, RecursionError) as error:
                yield Damaged(getattr(error, "doc", line), error, number)


def _encoded_once(line: str) -> str:
    """Letta encodes some files twice. This undoes that even if the outer string is damaged."""
    if not line.startswith('"{'):
        return line
    inner = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), line[1:].removesuffix('"'))
    return inner.replace("\n", " ")  # In the file it is all one line.
