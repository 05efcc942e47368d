"""Text cut into pieces for a template to mark up: matches, quotes and differences."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from keepwell.domain.text import Span

_TOKENS = re.compile(r"\w+|\s+|.")
_ID = re.compile(r"(?:record )?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.I)
_MAX_DIFF_TOKENS = 2000  # The matcher is quadratic. Past this, its quicker, coarser mode is used.


class Fragment(NamedTuple):
    text: str
    tag: Literal["mark", "del", "ins"] | None = None


def diff(before: str, after: str) -> list[Fragment]:
    """Both texts as one, word by word, with what went and what came."""
    old, new = _TOKENS.findall(before), _TOKENS.findall(after)
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MAX_DIFF_TOKENS)
    pieces: list[Fragment] = []
    gone = come = ""
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        was, now = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        # A space between two changed words joins them, so that a phrase reads as a phrase.
        if change != "equal" or (was == " " and gone and come):
            gone, come = gone + was, come + now
        else:
            pieces += [Fragment(gone, "del"), Fragment(come, "ins"), Fragment(was)]
            gone = come = ""
    return [
        piece for piece in (*pieces, Fragment(gone, "del"), Fragment(come, "ins")) if piece.text
    ]


def split_at_ids(reason: str) -> list[str]:
    """Words and the ids of records, by turns, starting with words."""
    return _ID.split(reason)


def marked(text: str, wanted: str | Span | None = None, limit: int = 360) -> list[Fragment]:
    """About `limit` characters around a span, or around a phrase or else any of its words."""
    spans = _matches(text, wanted) if isinstance(wanted, str) else [wanted] if wanted else []
    first_start, first_end = spans[0] if spans else (0, 0)
    start = max(0, min(first_start - limit // 3, len(text) - limit))
    end = max(start + limit, first_end)
    inside = [(a - start, z - start) for a, z in spans if z <= end]
    before, after = Fragment("…" * (start > 0)), Fragment("…" * (end < len(text)))
    return [piece for piece in (before, *quoted(text[start:end], inside), after) if piece.text]


def quoted(text: str, spans: Iterable[Span]) -> list[Fragment]:
    """All of `text`, with `spans` marked. They may overlap."""
    pieces, reached = [], 0
    for start, end in sorted(spans):
        start, end = max(start, reached), max(end, reached)
        pieces += [Fragment(text[reached:start]), Fragment(text[start:end], "mark")]
        reached = end
    return [piece for piece in (*pieces, Fragment(text[reached:])) if piece.text]


def span_of(phrase: str, text: str) -> Span | None:
    """Where a phrase first is, however its words are spaced."""
    found = re.search(_spaced(phrase), text)
    return found.span() if found and found[0] else None


def _matches(text: str, phrase: str) -> list[Span]:
    words = "|".join(rf"\b{re.escape(word)}" for word in phrase.split() if len(word) > 2)
    for pattern in filter(None, (_spaced(phrase), words)):
        if spans := [found.span() for found in re.finditer(pattern, text, re.I)]:
            return spans
    return []


def _spaced(phrase: str) -> str:
    return r"\s+".join(map(re.escape, phrase.split()))
