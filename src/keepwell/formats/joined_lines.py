"""Taking apart a line of JSON Lines that holds several entries, as a crash in mid-write leaves."""

import re
from collections.abc import Iterator

from keepwell.formats.charsets import PADDING
from keepwell.formats.fields import DECODER

_MAX_FAILURES = 100  # Each one costs a pass over the line.
_OPENING = re.compile(r'\{\s*"([\w -]{1,200})"\s*:')
_BEFORE_THE_NEXT = re.compile(rf"[\s{PADDING}]*(?=\{{|\Z)")
_AWAITS_A_VALUE = re.compile(r'(?:"\s*:|[\[,])\s*\Z')


def entries_in(line: str) -> Iterator[tuple[int, str]]:
    """Each whole entry and each torn rest, with its offset. What a torn one holds is no entry."""
    rest = at = failures = 0
    torn_field, fault = "", -1
    while (found := _OPENING.search(line, at)) and failures < _MAX_FAILURES:
        start = found.start()
        try:
            value, at = DECODER.raw_decode(line, start)
        except (ValueError, RecursionError) as error:
            if start == rest:
                torn_field, fault = found[1], getattr(error, "pos", -1)
            at, failures = start + 1, failures + 1
            continue
        ends_a_string = fault == found.start(1)  # Its first quote closed one that was torn.
        may_be_inside = _AWAITS_A_VALUE.search(line, max(rest, start - 20), start)
        is_alike = found[1] == torn_field and "timestamp" in value
        gap = _BEFORE_THE_NEXT.match(line, at)
        if gap and (ends_a_string or not may_be_inside or is_alike):
            if start > rest:
                yield rest, line[rest:start].rstrip(PADDING)
            yield start, line[start:at]
            rest = at = gap.end()
    if rest < len(line):
        yield rest, line[rest:]
