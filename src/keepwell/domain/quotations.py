"""Which sentences of a user's turn are that person's own word, and not pasted or quoted.

Every repetition here is bounded or anchored, so that the time stays linear on a large paste.
"""

import re
from collections.abc import Iterator

from keepwell.domain.text import Span

_FLAGS = re.MULTILINE | re.VERBOSE | re.IGNORECASE
_SET_OFF = re.compile(
    r"""
      (```|~~~|\"\"\")(?s:.*?)(?:\1|\Z)                      # fenced
    | ^[ \t]{0,8}>[^\n]*                                     # block quote
    | ^(?:[ ]{4}|\t)[^\n]*                                   # indented paste
    | ^(?:from|subject|-{2,10}[ ]?(?:forwarded|original)[ ]message)[:\ -](?<![a-z][ ])(?s:.*)
    | ^\[?\d{1,2}:\d\d(?::\d\d)?(?:[ ]?[ap]m)?\]?[ ][^\n]*   # a line of a chat or a log
    | ^(?:user|assistant|human|system|ai|customer):[^\n]*
    | ^(?!(?:note|rule|decision|remember|reminder|important|correction|update|context|also|again
        |fyi|btw|ps|plan|preference|fact|background|actually|no|question|problem|edit)\b)
      (?-i:[A-Z][a-z]{1,20}):[ ](?:i|we|my)\b[^\n]*         # Bo: I hate Go
    """,
    _FLAGS,
)
# What follows one of these is someone else's, as far as the quotation, paragraph or turn goes.
_ATTRIBUTION = re.compile(
    r"""
      \b(?:wrote|writes|said|says|reads|replied|posted|commented|asked|told[ ]me|quote)[ ]?:
    | \b(?P<noun>e-?mail|message|readme|article|ticket|comment|transcript|thread|excerpt|post|letter
        |paste[d]?|translate|summari[sz]e|proofread|rewrite|rephrase|reword|forwarded|slack
        |(?:this|these|following)[ ](?:text|docs?|notes?|file|page|prompt|draft|review|paragraph)
        |(?:here['’]?s|here[ ]is|here[ ]are)[ ](?:the|what|an?|his|her|their)
        |(?:got|found|sent|sent[ ]me|received|saw)[ ]this|output|logs?
        |error|grammar|spelling)\b[^\n:.!?]{0,60}:(?=\s)
    # In a chat the colon is often left out.
    | (?:\b(?:(?:sent|forwarded|gave)[ ](?:me|us)[ ]this|(?:wrote|posted|sent)[ ]this(?=[ ]?\n)
          |(?:copied|pasted)[ ](?:this[ ])?from|is[ ]this[ ]true
          |(?:of|about|on|with)[ ]this[ ](?:advice|tip|quote|claim|take)
          |(?:notes|text|e-?mail|message|post)[ ]below)
        |^from[ ](?:the|an?|his|her|their)[ ](?:\w+[ ]){0,2}(?:guide|docs|blog|wiki|book|manual)
      )\b[^\n:.!?,]{0,30}?(?:[:?](?=\s)|[ ][-–—](?=\s)|\.?(?=\r?\n))
    """,
    _FLAGS,
)
_QUOTATION = re.compile(
    r"""\s{0,8}(?:"[^"]{0,4000}"|“[^“”]{0,4000}”|['‘](?s:.{0,2000}?)['’](?!\w))"""
)
_OWN_BLOCK = re.compile(r"\s{0,8}(?:```|~~~|\"\"\"|>|<[a-z])")
_RULE = re.compile(r"\s{0,8}(?:always|never|from now on|going forward|whenever)\b", re.IGNORECASE)
_LINE_END = re.compile(r"[ \t\r]{0,8}\n")
_TAG = re.compile(r"<(/?)([a-z][\w-]{0,40})(?: [^<>\n]{0,200})?>", re.IGNORECASE)
_BREAK = re.compile(
    r"""
      (?P<quoted>(?<!\w)"[^"]{0,2000}"|“[^“”]{0,2000}”|(?<!\S)'[^'\n]{0,500}'(?!\w))
    | (?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)[.!?](?=\s)
    | [。！？\n]
    """,
    _FLAGS,
)


def own_sentences(text: str) -> list[Span]:
    """The spans of the sentences in `text` that hold nothing borrowed."""
    spans: list[Span] = []
    start = 0
    set_off = (found.span() for found in _SET_OFF.finditer(text))
    for begins, ends in sorted([*set_off, *_attributed(text), *_marked_up(text)]):
        spans += sentences(text, start, begins)
        start = max(start, ends)
    spans += sentences(text, start, len(text))
    return [(a, b) for a, b in spans if text[a] not in "\"“‘'" and any(map(str.isalnum, text[a:b]))]


def sentences(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences between two offsets. A full stop inside quotation marks ends none."""
    breaks = [found.end() for found in _BREAK.finditer(text, start, end) if not found["quoted"]]
    for stop in [*breaks, end]:
        piece = text[start:stop]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(stripped)
        start = stop


def _attributed(text: str) -> Iterator[Span]:
    """From the start of each sentence that brings in another's words to the end of those."""
    done = 0
    while lead := _ATTRIBUTION.search(text, done):
        start = max(done, *(text.rfind(stop, done, lead.start()) + 1 for stop in ".!?\n"))
        if _RULE.match(text, start) and lead["noun"]:  # "Always put this in the message: ..."
            done = lead.end()
            continue
        if quotation := _QUOTATION.match(text, lead.end()):
            done = quotation.end()
        elif _OWN_BLOCK.match(text, lead.end()):
            done = lead.end()
        elif _LINE_END.match(text, lead.end()) or (done := text.find("\n\n", lead.end())) < 0:
            done = len(text)
        yield start, done


def _marked_up(text: str) -> Iterator[Span]:
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2], tag.start())
        elif tag[2] in opened:
            yield opened.pop(tag[2]), tag.end()
