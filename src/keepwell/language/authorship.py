"""Which sentences of a user's turn are that person's own word: not pasted, quoted or fiction.

`own_sentences` leaves out what is certainly borrowed. `may_be_pasted` is the stricter test for
a sentence that would come into force with no model to judge it.
"""

import re
from collections.abc import Iterator

from keepwell.language.lexicon import cue
from keepwell.language.sentences import Span, sentences

PRIVATE = "[private]"  # Stands for what the user did not want saved.

_OPENING_CHARS = 600
_TYPED_CHARS = 1000  # Beyond this, a turn that is set out like a document is seldom typed.

_SET_OFF = re.compile(
    rf"""
      (```|~~~|\"\"\")(?s:.*?)(?:\1|\Z)
    | ^[ \t]{{0,8}}>[^\n]*
    | (?:\A|(?<=[\n:]\n))(?:(?:[ ]{{4}}|\t)[^\n]*\n?)+       # indented, and no wrapped line
    | ^{cue("authorship.mail_header").pattern}(?s:.*)
    | ^{cue("authorship.speakers").pattern}:[^\n]*
    | ^(?!{cue("authorship.own_labels").pattern})(?-i:[A-Z][a-z]{{1,20}}):[ ]
      {cue("grammar.subject").pattern}[^\n]*                 # Bo: I hate Go
    | ^https?://\S+\n\n?[^\n.!?]{{1,80}}\n(?s:.*)            # an address, a title, the page
    """,
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_MACHINE_LINE = re.compile(
    rf"""^\W{{0,8}}(?:
          \d{{1,2}}:\d+ | \d{{4}}-\d\d-\d\d | {cue("authorship.log_level").pattern}
        | [\w.-]{{1,60}}@[\w.-]{{1,60}}[: ][^\n]{{0,200}}?[$#%](?:\s|$)   # a shell's prompt
        | \S{{1,200}}\.\w{{1,5}}(?:\?\S{{1,200}})?:\d+ | [\w.]{{1,60}}[ ]=[ ] )
    | ^\s{{0,40}}(?:[$|{{}}│├└┌]|//|PS[ ]\w:|[+-]{{3}}[ ]|@@|"\w{{1,60}}":)
    | (?:[{{}}]|[)\]'"}}];|[\]}}],)\s{{0,8}}$
    | [^\s.!?][ ]{{2,40}}(?:@?[\w-]{{1,60}}/[\w/-]{{1,80}}|[a-z]{{1,20}}(?:-[a-z]{{1,20}}){{1,6}})$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LINE = re.compile(r"[^\n]+")
_HANDOVER = re.compile(r"[^\n:.!?,]{0,40}?(?:[:?](?=\s)|[ ][-–—](?=\s)|[.!]?[ \t\r]{0,8}(?=\n))")
_LINE_END = re.compile(r"[ \t\r]{0,8}\n")
_QUOTATION = re.compile(
    r"""\s{0,8}(?:"[^"]{0,4000}"|“[^“”]{0,4000}”|['‘](?s:.{0,2000}?)['’](?!\w))"""
)
_OWN_BLOCK = re.compile(r"\s{0,8}(?:```|~~~|\"\"\"|>|<[a-z])")
_TAG = re.compile(r"<(/?)([a-z][\w-]{0,40})(?: [^<>\n]{0,200})?>", re.IGNORECASE)
_DOCUMENT = re.compile(r"^(?:#{1,6} |\*\*[^\n*]{1,80}\*\*|-{3,}$|={3,}$)", re.MULTILINE)


def own_sentences(text: str) -> list[Span]:
    """The spans of the sentences in `text` that hold nothing borrowed."""
    bare = cue("authorship.own_opening").sub(lambda label: "_" * len(label[0]), text, count=1)
    borrowed = [found.span() for found in _SET_OFF.finditer(bare)]
    borrowed += [*_machine_lines(bare), *_introduced(bare), *_marked_up(bare)]
    spans: list[Span] = []
    start = 0
    for begins, ends in sorted([*borrowed, (len(text), len(text))]):
        spans += sentences(text, start, begins) if start < begins else []
        start = max(start, ends)
    own = []
    for start, end in spans:
        if cue("authorship.fiction").search(sentence := text[start:end]):
            break
        is_quoted = sentence[0] in "\"“‘'" and sentence.rstrip(".!?,")[-1] in "\"”’'"
        is_whole = PRIVATE not in sentence and any(map(str.isalnum, sentence))
        if is_whole and not is_quoted and not cue("authorship.not_meant").search(sentence):
            own.append((start, end))
    return own


def may_be_pasted(text: str, start: int) -> bool:
    """Whether the lines around `start` could be bringing in a paste, or be part of one."""
    above, below = text[: text.rfind("\n", 0, start) + 1], text[start:].partition("\n")[2]
    if cue("authorship.greeting").match(text) or cue("authorship.pointing_back").search(below):
        return True
    if not above.strip():
        return bool(_DOCUMENT.match(text))
    return bool(
        len(above) > _TYPED_CHARS
        or _DOCUMENT.search(text, 0, start + 2)
        or cue("authorship.pointing").search(above)
        or "://" in above
        or any(_machine_lines(above))
    )


def is_automated(text: str) -> bool:
    """Whether a harness wrote this turn in the user's name, or it is a prompt for another bot."""
    return bool(cue("authorship.automated").search(text[:_OPENING_CHARS].lstrip()))


def is_role_play(text: str, *, was: bool) -> bool:
    """Whether the user is playing a part in this turn, given whether they `was` in the last."""
    opening = text[:_OPENING_CHARS]
    if cue("authorship.role_play_over").search(opening):
        return False
    return was or bool(cue("authorship.role_play").search(opening))


def _machine_lines(text: str) -> Iterator[Span]:
    """Lines of code or output, with any prose that stands between two of them in a paragraph."""
    last_end = None
    for line in _LINE.finditer(text):
        if line.start() > 1 and text.startswith("\n\n", line.start() - 2):
            last_end = None
        said = line[0] if len(line[0]) < 400 else line[0][:300] + line[0][-100:]
        if _MACHINE_LINE.search(said):
            yield line.start() if last_end is None else last_end, line.end()
            last_end = line.end()


def _introduced(text: str) -> Iterator[Span]:
    """From the start of each sentence that brings in another's words to the end of those."""
    done = at = 0
    while lead := cue("authorship.quoting").search(text, at):
        at = lead.end()
        if not (handover := _HANDOVER.match(text, at)):
            continue
        floor = max(done, lead.start() - _TYPED_CHARS)
        start = max(floor, *(text.rfind(stop, floor, lead.start()) + 1 for stop in ".!?\n"))
        if cue("authorship.own_rule").search(text, start, lead.start()):
            continue
        after = handover.end()
        if quotation := _QUOTATION.match(text, after):
            done = quotation.end()
        elif _OWN_BLOCK.match(text, after):
            done = after
        elif _LINE_END.match(text, after) or (done := text.find("\n\n", after)) < 0:
            done = len(text)
        at = done
        yield start, done


def _marked_up(text: str) -> Iterator[Span]:
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2], tag.start())
        elif tag[2] in opened:
            yield opened.pop(tag[2]), tag.end()
