"""Which sentences of a user's turn are that person's own word, and not pasted or quoted."""

import re

from keepwell.domain.text import Span

_BORROWED = re.compile(
    r"""
      ```.*?(?:```|\Z)                                  # fenced code
    | ^[ \t]*>[^\n]*                                    # block quote
    | ^(?:[ ]{4}|\t)[^\n]*                              # indented paste
    | <(?P<tag>[a-z][\w-]*)[^<>\n]*>.*?</(?P=tag)>      # markup
    | \b(?:wrote|writes|said|says|reads|following)[ ]?:.*   # all that follows is someone else's
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_SENTENCE = re.compile(r"""\S(?:"[^"]*"|“[^”]*”|[^\n])*?(?:[.!?]+(?=\s|$)|[。！？]|$)""", re.M)


def own_sentences(text: str) -> list[Span]:
    """The spans of the sentences in `text` that touch nothing borrowed."""
    borrowed = [match.span() for match in _BORROWED.finditer(text)]
    spans = []
    for match in _SENTENCE.finditer(text):
        start, end = match.start(), match.start() + len(match.group().rstrip())
        is_quotation = text[start] in '"“'
        if not is_quotation and not any(a < end and start < b for a, b in borrowed):
            spans.append((start, end))
    return spans
