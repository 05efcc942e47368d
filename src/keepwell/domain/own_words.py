"""Which sentences of a user's turn are that person's own word, and not pasted or quoted."""

import re
from collections.abc import Iterator

from keepwell.domain.text import Span

_BORROWED = re.compile(
    r"""
      ```.*?(?:```|\Z)                                       # fenced code
    | ^[ \t]{0,8}>[^\n]*                                     # block quote
    | ^(?:[ ]{4}|\t)[^\n]*                                   # indented paste
    | \b(?:wrote|writes|said|says|reads|following)[ ]?:.*    # all that follows is someone else's
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_TAG = re.compile(r"<(/?)([a-z][\w-]{0,40})(?: [^<>\n]{0,200})?>", re.IGNORECASE)
# Every repetition is bounded or anchored, so that the time stays linear on a large paste.
_SENTENCE = re.compile(
    r"""(?=\S)(?:"[^"]{0,2000}"|“[^“”]{0,2000}”|[^\n])+?(?:(?<=[.!?])(?=\s)|(?<=[。！？])|$)""",
    re.MULTILINE,
)


def own_sentences(text: str) -> list[Span]:
    """The spans of the sentences in `text` that touch nothing borrowed."""
    borrowed = sorted(
        [*(m.span() for m in _BORROWED.finditer(text)), *_marked_up(text)], reverse=True
    )
    spans = []
    for match in _SENTENCE.finditer(text):
        start, end = match.start(), match.start() + len(match.group().rstrip())
        while borrowed and borrowed[-1][1] <= start:
            borrowed.pop()
        if text[start] not in '"“' and not (borrowed and borrowed[-1][0] < end):
            spans.append((start, end))
    return spans


def _marked_up(text: str) -> Iterator[Span]:
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2], tag.start())
        elif tag[2] in opened:
            yield opened.pop(tag[2]), tag.end()
