"""Reading a file as text, in whichever encoding it was saved."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

# What a crash, a second save or an old editor leaves around a file's text.
PADDING = "\x00\ufeff\x1a"

_SNIFFED_BYTES = 8192
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_ASCII_RUN = re.compile(r"\A[ -~\r\n]{2}|[ -~\r\n]{3}")
_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")
_LENIENT = "keepwell-lenient"


@contextmanager
def text_stream(file: BinaryIO) -> Iterator[TextIO]:
    """A file as text. The file stays open afterwards."""
    encoding = _encoding_of(file.read(_SNIFFED_BYTES))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors=_LENIENT)
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def _encoding_of(start: bytes) -> str:
    """Without a BOM, stray NULs do not make text wide: it takes one beside each of some letters."""
    if start.startswith(_BOMS):
        return json.detect_encoding(start)
    if 0 not in start[:4] and 0 not in start.partition(b"\n")[2][:1]:
        return "utf-8"
    runs = {name: len(_ASCII_RUN.findall(start.decode(name, "replace"))) for name in _WIDE}
    return max(runs, key=runs.__getitem__) if any(runs.values()) else "utf-8"


def _read_leniently(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 were most likely saved by a Windows program."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    bad = error.object[error.start : error.end]
    if error.encoding != "utf-8":
        # Padding or a torn line break may leave half a character.
        return "\ufffd" if bad.strip(b"\x00\n") else "", error.end
    if surrogate := _SURROGATE.match(error.object, error.start):
        return "\ufffd", surrogate.end()
    return bad.decode("cp1252", "replace"), error.end


codecs.register_error(_LENIENT, _read_leniently)
