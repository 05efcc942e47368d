"""Cutting text into sentences, as people type and wrap them."""

import re
from typing import TypeAlias

from keepwell.language.lexicon import cue, word_list

Span: TypeAlias = tuple[int, int]

LIST_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s")

_BREAK = re.compile(
    r"""(?P<quoted>(?<!\w)"[^"]{0,2000}"|“[^“”]{0,2000}”|(?<!\S)'[^'\n]{0,500}'(?!\w))
    | [.!?](?=\s) | [。！？।\n]""",
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]+$")
_NEXT_LINE = re.compile(r"([ \t]{0,40})(?![-*+•#>|]\s|\d{1,3}[.)]\s|```|~~~)(\S[^\n]{0,40})")
_WRAP_COLUMNS = range(55, 121)


def sentences(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The sentences between two offsets. Nothing inside quotation marks ends one."""
    end = len(text) if end is None else end
    stops = [at.end() for at in _BREAK.finditer(text, start, end) if _is_end(at, start, end)]
    spans = []
    for stop in [*stops, end]:
        piece = text[start:stop]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append((first, first + len(stripped)))
        start = stop
    return spans


def unwrapped(text: str) -> str:
    """`text` on one line."""
    return " ".join(text.split())


def _is_end(sign: re.Match[str], start: int, end: int) -> bool:
    if sign["quoted"] or sign[0] not in ".\n":
        return not sign["quoted"]
    text, at = sign.string, sign.start()
    line = text[max(start, at - _WRAP_COLUMNS.stop - 1) : at].rpartition("\n")[2].rstrip()
    last = found[0].lower() if (found := _LAST_WORD.search(line[-20:])) else ""
    if sign[0] == ".":
        is_list_number = last.isdigit() and last == line.strip() and len(last) < 3
        return not is_list_number and last not in word_list("grammar.abbreviations")
    following = _NEXT_LINE.match(text, sign.end(), end)
    return not (line and following and _is_wrapped(line, last, *following.groups()))


def _is_wrapped(line: str, last: str, indent: str, following: str) -> bool:
    """Whether a line goes on in the next. In a chat, a new line is usually a new thought."""
    if line.endswith((":", ";", "{", "}", "|", "```")) or line.lstrip().startswith("#"):
        return False
    if last in word_list("grammar.never_last") or len(indent) > len(line) - len(line.lstrip()):
        return True
    if not following[0].islower():
        return line.endswith(",") and len(line) in _WRAP_COLUMNS
    if line.endswith(",") or cue("grammar.continuation").match(following):
        return True
    return len(line) in _WRAP_COLUMNS and not cue("grammar.opening").match(following)
