"""Stated changes: "we renamed X to Y", "Y instead of X", "no longer X", "it is now Y"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from keepwell.language.lexicon import cue, forms, word_list
from keepwell.language.sentences import Span
from keepwell.language.words import Word, content

_MAX_CHARS = 300  # A longer clause is prose, and the limit keeps the patterns quick.


class ChangeKind(StrEnum):
    RENAMED = auto()
    REPLACED = auto()
    ENDED = auto()
    UPDATED = auto()  # The old value is not named.


@dataclass(frozen=True, slots=True)
class StatedChange:
    """That for `subject`, `new` has taken the place of `old`. Each is stems in order, or empty.

    `old_span` covers the old value and the words that bring it in. A change `is_plain` unless it
    is only hinted at, or may be unfinished.
    """

    kind: ChangeKind
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()
    old_span: Span = (0, 0)
    is_plain: bool = True


_FORMS = [(kind, form) for kind in ChangeKind for form in forms(f"changes.{kind}")]
_ASIDE = re.compile(rf"[,(]|{cue('changes.aside').pattern}", re.IGNORECASE)


def may_state_change(text: str) -> bool:
    """A quick test that is never wrong when it says no."""
    text = text.lower()
    return any(hint in text for hint in word_list("changes.hint"))


def stated_change(
    clause: str, start: int, words: Sequence[Word], lead_in: str
) -> StatedChange | None:
    """The change that a clause states. It stands at `start` in its text, after `lead_in`."""
    if len(clause) > _MAX_CHARS:
        return None
    clause = re.sub(r"\s", " ", clause).rstrip(".! ")
    if may_state_change(clause):
        for kind, form in _FORMS:
            if found := form.search(clause):
                return _read(kind, found, start, words)
    if cue("changes.marker").search(clause) or cue("changes.correction").search(lead_in):
        return StatedChange(ChangeKind.UPDATED, subject=content(words))
    if cue("changes.weak_marker").search(clause):
        return StatedChange(ChangeKind.UPDATED, subject=content(words), is_plain=False)
    return None


def _read(
    kind: ChangeKind, found: re.Match[str], start: int, words: Sequence[Word]
) -> StatedChange | None:
    def stems(span: Span) -> tuple[str, ...]:
        return content(word for word in words if span[0] <= word.start - start < span[1])

    clause, spans = found.string, {name: found.span(name) for name in found.groupdict()}
    if cue("changes.unreal").search(clause, 0, found.start()):
        return None
    subject = stems((0, found.start())) + stems(spans.get("thing", (0, 0)))
    for name in [name for name in ("old", "new") if name in spans]:
        first, last = spans[name]
        if aside := _ASIDE.search(clause, first + 1, last):
            last = aside.start()
        qualifier = cue("changes.qualifier").search(clause, first + 1, last)
        if qualifier and kind is not ChangeKind.ENDED:
            subject += stems((qualifier.start(), last))
            last = qualifier.start()
        spans[name] = (first, last)
    first, last = old = spans.get("old", (0, 0))
    if brought_in := cue("changes.before_old").search(clause, 0, first):
        first = brought_in.start()
    new = stems(spans.get("new", (0, 0)))
    is_plain = not cue("changes.unfinished").search(clause)
    return StatedChange(kind, stems(old), new, subject, (start + first, start + last), is_plain)
