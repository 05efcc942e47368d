"""A journal entry as a model reads it, within a number of tokens."""

import posixpath
import re
from collections.abc import Callable, Sequence
from datetime import tzinfo
from typing import TypeAlias

from keepwell.domain import marker
from keepwell.domain.hit import Hit
from keepwell.domain.journal import Failure, JournalEntry
from keepwell.domain.tokens import TokenCounter, estimate_tokens
from keepwell.journal import commands

# The wordings of one line, from the shortest to the fullest.
_Wordings: TypeAlias = list[str]

ENTRY_PREFIX = "journal:"
_COUNTS = (1, 3, 5, 8, 12, 18, 30, 60)
_LENGTHS = (70, 140, 280, 560, 1500)
_FULL_PATHS = 2
_SHORT_REQUEST_WORDS = 4
_MARKDOWN = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)|\*\*|`|^#{1,6} ", re.MULTILINE)


def id_of(entry: JournalEntry) -> str:
    """The id of the entry as a hit, or as an item of a context."""
    return ENTRY_PREFIX + entry.session_id


def is_entry(hit: Hit) -> bool:
    return hit.id.startswith(ENTRY_PREFIX)


def is_telling(request: str) -> bool:
    """Whether it says anything of the work, as "yes" and "go on" do not."""
    return len(request.split()) >= _SHORT_REQUEST_WORDS or request.startswith("/")


def describe(
    entry: JournalEntry,
    budget: int,
    count_tokens: TokenCounter = estimate_tokens,
    zone: tzinfo | None = None,
) -> str | None:
    """Lines that say as much of `entry` as fits in `budget`; None if not even the first does.

    Every line starts short and they grow in turn, so that a long one crowds out no other.
    """
    opening, files, *others = _parts(entry, zone)
    # The files matter most, so they start with as many as a third of the room takes.
    start = sum(count_tokens(wording) <= budget // 3 for wording in files[1:])
    parts = [opening, files[start:], *others]
    lines = [""] * len(parts)
    for step in range(max(map(len, parts))):
        for at, part in enumerate(parts):
            if step < len(part):
                grown = [*lines[:at], marker.inert(part[step]), *lines[at + 1 :]]
                if count_tokens(_joined(grown)) <= budget:
                    lines = grown
        if not lines[0]:
            return None
    return _joined(lines)


def _joined(lines: list[str]) -> str:
    return "\n  ".join(filter(None, lines))


def _parts(entry: JournalEntry, zone: tzinfo | None) -> list[_Wordings]:
    day = entry.ended_at.astimezone(zone).date().isoformat()
    about = [day, entry.agent, entry.branch and _cut(entry.branch, 40)]
    title = f"- [{', '.join(filter(None, about))}]"
    asked = list(filter(is_telling, entry.asked))
    first, *later = dict.fromkeys(asked or entry.asked or [""])
    failing = [one for one in reversed(entry.failures) if not one.passed]
    fixed = {commands.shortened(one.command): one for one in entry.failures if was_fixed(one)}
    commits = [f"{one.sha or '':.7} {_cut(one.subject, 70)}" for one in reversed(entry.commits)]
    return [
        [title, *_quoted(f"{title} Asked:", first)][bool(first) :],
        _changed(entry.files),
        _listed("Still to do:", [_cut(todo.text, 90) for todo in entry.todos], "; "),
        _listed("Failed when last run:", list(map(_failing, failing[:2])), "; "),
        _listed("Committed:", commits, "; "),
        _quoted("Last asked:", later[-1] if later else "")[:3],
        _quoted("The agent's own last words:", entry.last_words or ""),
        _listed("Removed:", list(map(posixpath.basename, entry.removed))),
        _listed("Fixed:", list(map(_fix, reversed(fixed.values()))), "; "),
    ]


def _changed(files: Sequence[str]) -> _Wordings:
    """Names come before whole paths, since they cost a third as much."""
    names = [*files[:_FULL_PATHS], *map(posixpath.basename, files[_FULL_PATHS:])]
    return [*_listed("Changed:", names), *_listed("Changed:", files)[-1:]]


def was_fixed(failure: Failure) -> bool:
    return failure.passed and bool(failure.files_changed or failure.commands_run)


def _failing(failure: Failure) -> str:
    error = _cut(failure.error.partition("\n")[0], 100)
    return f"`{_cut(commands.shortened(failure.command), 60)}` ({error or 'no output'})"


def _fix(failure: Failure) -> str:
    names = list(map(posixpath.basename, failure.files_changed))
    run = [f"`{_cut(commands.shortened(command), 80)}`" for command in failure.commands_run]
    remedy = _some("changing", names, 4) if names else _some("running", run, 3)
    return f"{_failing(failure)} passed after {remedy}"


def _listed(label: str, items: Sequence[str], separator: str = ", ") -> _Wordings:
    return _distinct(lambda n: _some(label, items, n, separator), _COUNTS) if items else []


def _some(label: str, items: Sequence[str], count: int, separator: str = ", ") -> str:
    rest = f" and {len(items) - count} more" if len(items) > count else ""
    return f"{label} {separator.join(items[:count])}{rest}"


def _quoted(label: str, text: str) -> _Wordings:
    text = _MARKDOWN.sub(lambda found: found[1] or "", text)
    return _distinct(lambda chars: f'{label} "{_cut(text, chars)}"', _LENGTHS) if text else []


def _distinct(wording: Callable[[int], str], sizes: Sequence[int]) -> _Wordings:
    return list(dict.fromkeys(map(wording, sizes)))


def _cut(text: str, chars: int) -> str:
    text = " ".join(text.split())
    if len(text) <= chars:
        return text
    end = text.rfind(" ", chars // 2, chars)
    return f"{text[: end if end > 0 else chars]}…"
