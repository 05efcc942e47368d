"""Reading a file as text, in whichever encoding it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

import chardet

# What a crash, a second save or an old editor leaves around a file's text.
PADDING = "\x00\ufeff\x1a"
# Stands for bytes that could not be decoded. Readers report it, and store nothing that holds it.
UNDECODED = "\udcff"
NOT_TEXT = "bytes that cannot be decoded; skipped. Save the file as UTF-8."

_SAMPLE_BYTES = 1 << 22
# Not the pairs that a code page often has, such as É before a closing quotation mark.
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5\xce-\xd1\xd7-\xdb][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_HALF_AN_EMOJI = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]")
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
# The common ones, since a short text does not tell the rest from them.
_WINDOWS = [f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 932, 949)]
_WINDOWS += ["gb18030", "koi8-r"]


@contextmanager
def text_stream(file: BinaryIO) -> Iterator[TextIO]:
    """A file as text. The file stays open afterwards."""
    sample = file.read(_SAMPLE_BYTES).rstrip(b"\0")
    file.seek(0)
    # Else one torn character would let UTF-8 pass for a code page, and garble all the others.
    has_utf8 = _UTF8_CHARACTER.search(sample)
    found = chardet.detect(
        sample,
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_UNICODE if has_utf8 else _UNICODE + _WINDOWS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    text = io.TextIOWrapper(file, found["encoding"] or "utf-8", errors="keepwell-undecoded")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def _mark(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    if half := _HALF_AN_EMOJI.match(error.object, error.start):
        return "\ufffd", half.end()
    is_padding = not error.object[error.start : error.end].strip(b"\0\n")
    return "" if is_padding else UNDECODED, error.end


codecs.register_error("keepwell-undecoded", _mark)
