"""Finding, reading and writing the marked part.

Each line ends in a comment with its record and a mark of its words, and the closing comment lists
the records. So the file alone shows what a person has changed, added or removed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keepwell.domain import marker
from keepwell.domain.errors import InvalidInput
from keepwell.domain.lifecycle import Status
from keepwell.domain.record import Record
from keepwell.domain.text import digest

MAX_LINES = 200
MAX_BYTES = 25_000

_BEGIN = "<!-- keepwell:begin · `keepwell memory-md` writes this part. Edits become proposals. -->"
_PINS = "## Pinned"
_RULES = "## Rules and decisions"
_REST = "## Where the rest is"
_POINTERS = (
    '- Everything else, past conversations included: the `recall` tool, or `keepwell recall "…"`.',
    '- Decisions that bear on an action: the `precedents` tool, or `keepwell precedents "…"`.',
)
_LEFT_OUT = "- Rules and pins that have no room here: {}. They are found in the same way."

_BEGINS = re.compile(r"^<!-- keepwell:begin\b.*\n", re.MULTILINE)
_ENDS = re.compile(r"^<!-- keepwell:end\b(.*?)-->[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_TAG = re.compile(r"<!-- (\w{8}) (\w{4}) -->")
_BULLET = re.compile(r"^\s*(?:[-*+]|\d+\.)(?:\s+|$)")
_FLAG = re.compile(r" _\((?:stale|conflicted)\)_")


@dataclass(frozen=True, slots=True)
class LineEdit:
    """New `text` for the record `ref`. An addition has no `ref`, and a removal no `text`."""

    ref: str | None
    text: str | None
    pinned: bool = False


@dataclass(frozen=True, slots=True)
class Parts:
    """A file's text before, in and after the marked part."""

    before: str
    marked: str
    after: str


def ref_of(record: Record) -> str:
    return record.id[-8:]


def split(text: str, path: Path) -> Parts:
    begins, ends = list(_BEGINS.finditer(text)), list(_ENDS.finditer(text))
    if not begins and not ends:
        return Parts(text, "", "")
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
        raise InvalidInput(
            f"{path} needs one keepwell:begin line and, below it, one keepwell:end line."
            " Fix them, or remove Keepwell's part."
        )
    start, end = begins[0].start(), ends[0].end()
    return Parts(text[:start], text[start:end], text[end:])


def edits_in(marked: str) -> list[LineEdit]:
    closing = _ENDS.search(marked)
    if closing is None:
        return []
    edits, missing, heading = [], closing[1].split(), ""
    for line in map(str.strip, marked[: closing.start()].split("\n")[1:]):
        if re.match(r"#+ ", line):
            heading = line
        elif not _is_frame(line):
            tag = _TAG.search(line)
            text = " ".join(_FLAG.sub("", _BULLET.sub("", _TAG.sub("", line))).split())
            if text and tag and tag[1] in missing:
                missing.remove(tag[1])
            if text and not (tag and tag[2] == _mark(text)):
                edits.append(LineEdit(tag[1] if tag else None, _unescaped(text), heading == _PINS))
    return edits + [LineEdit(ref, None) for ref in missing]


def render(
    records: Sequence[Record], max_lines: int, max_bytes: int, newline: str
) -> tuple[str, int]:
    """The marked part with those of `records` that fit, in order, and how many those are."""
    shown: list[Record] = []
    for record in records:
        text = _text([*shown, record], len(records) - len(shown) - 1, newline)
        if text.count("\n") > max_lines:
            break
        if len(text.encode()) <= max_bytes:
            shown.append(record)
    return _text(shown, len(records) - len(shown), newline), len(shown)


def _text(shown: Sequence[Record], left_out: int, newline: str) -> str:
    lines = [_BEGIN, marker.OPEN, ""]
    for heading, pinned in ((_PINS, True), (_RULES, False)):
        if section := [_line(record) for record in shown if record.pinned is pinned]:
            lines += [heading, *section, ""]
    lines += [_REST, *_POINTERS, *([_LEFT_OUT.format(left_out)] if left_out else []), ""]
    closing = " ".join(["<!-- keepwell:end", *map(ref_of, shown), "-->"])
    return newline.join([*lines, marker.CLOSE, closing, ""])


def _line(record: Record) -> str:
    # In CLAUDE.md, a word that starts with @ would import a file.
    text = re.sub(r"(?<!\S)@", "&#64;", marker.inert(record.text).replace("<!--", "&lt;!--"))
    flag = "" if record.status is Status.ACTIVE else f" _({record.status})_"
    return f"- {text}{flag} <!-- {ref_of(record)} {_mark(_FLAG.sub('', text))} -->"


def _unescaped(text: str) -> str:
    return text.replace("&#64;", "@").replace("&lt;", "<")


def _is_frame(line: str) -> bool:
    return line in (marker.OPEN, marker.CLOSE, *_POINTERS) or line.startswith(_LEFT_OUT[:40])


def _mark(text: str) -> str:
    return digest(text).hex()[:4]
