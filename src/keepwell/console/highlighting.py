"""Text cut into pieces for a template to mark up: matches, quotes and differences."""

import re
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
    """About `limit` characters around the first match of a phrase, or around a span."""
    if isinstance(wanted, str):
        pattern = r"\s+".join(map(re.escape, wanted.split()))
        spans = [found.span() for found in re.finditer(pattern, text, re.I)] if pattern else []
    else:
        spans = [wanted] if wanted else []
    first_start, first_end = spans[0] if spans else (0, 0)
    start = max(0, min(first_start - limit // 3, len(text) - limit))
    end = max(start + limit, first_end)
    pieces, reached = [Fragment("…" * (start > 0))], start
    for span_start, span_end in spans:
        if span_end <= end:
            pieces += [
                Fragment(text[reached:span_start]),
                Fragment(text[span_start:span_end], "mark"),
            ]
            reached = span_end
    pieces.append(Fragment(text[reached:end] + "…" * (end < len(text))))
    return [piece for piece in pieces if piece.text]
