"""The clauses of a text: what each says, how surely, and for how long."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import lru_cache

from keepwell.language.changes import ChangeKind, StatedChange, stated_change
from keepwell.language.lexicon import cue
from keepwell.language.sentences import Span, sentences
from keepwell.language.words import Word, content, words

MAX_SENTENCE_CHARS = 2000


class Certainty(StrEnum):
    """How far the speaker stands behind a clause."""

    STATED = auto()
    HEDGED = auto()  # "maybe"
    REPORTED = auto()  # "Bo says"
    RUMORED = auto()  # "I heard", with no source named
    SUPPOSED = auto()  # "what if"
    ASKED = auto()


class Duration(StrEnum):
    """For how long a clause says that it holds."""

    UNSTATED = auto()
    ONCE = auto()  # "just this once"
    FOR_NOW = auto()  # "today", "for this task"
    HABIT = auto()  # "always", "whenever"
    FOR_GOOD = auto()  # "from now on"


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    """A part of a sentence that can stand alone. A condition stays with what it qualifies.

    `span` leaves out lead-ins such as "ok so btw". `content` holds the stems of the content words.
    """

    text: str
    span: Span
    sentence: Span
    words: tuple[Word, ...]
    content: tuple[str, ...]
    negated: bool
    is_order: bool
    is_conditional: bool
    certainty: Certainty
    duration: Duration
    change: StatedChange | None


_JOINT = re.compile(
    rf"""(?P<hard>;\s|\s[-–—]{{1,2}}\s|—|\.{{2,4}}\s)|,\s(?:{cue("grammar.joining").pattern}\s)?"""
    rf"""|\s(?P<joining>{cue("grammar.joining").pattern})\s"""
    rf"""|\s(?={cue("grammar.after_nothing").pattern})""",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    rf"(?>[-*•]\s|\d\d?[.)]\s|\s|{cue('grammar.lead_in').pattern}(?![-'’])[,.:!]*+)*+",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"[^"\n]{0,300}"|“[^“”\n]{0,300}”|`[^`\n]{0,300}`')
_ENDS_A_PHRASE = re.compile(r"[,.:]\s")
_DISTANCING = (Certainty.SUPPOSED, Certainty.RUMORED, Certainty.REPORTED)
_DURATIONS = [
    *((cue(f"stance.{one}"), one) for one in (Duration.ONCE, Duration.FOR_GOOD, Duration.FOR_NOW)),
    (cue("stance.habit"), Duration.HABIT),
    (cue("stance.this_task"), Duration.FOR_NOW),
]


def analyze(text: str) -> tuple[Clause, ...]:
    """The clauses of `text`, in order. A sentence over `MAX_SENTENCE_CHARS` has none."""
    return _remembered(text) if len(text) <= MAX_SENTENCE_CHARS else _analyze(text)


def _analyze(text: str) -> tuple[Clause, ...]:
    return tuple(
        clause
        for sentence in sentences(text)
        if sentence[1] - sentence[0] <= MAX_SENTENCE_CHARS
        for clause in _clauses(text, sentence)
    )


_remembered = lru_cache(maxsize=2048)(_analyze)


def _clauses(text: str, sentence: Span) -> Iterator[Clause]:
    frame, lead_from = None, sentence[0]
    for start, end in _split(text, *sentence):
        said = text[start:end]
        own = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), said)
        # What follows "imagine" or "Bo says" in a sentence is not the speaker's word either.
        frame = next((one for one in _DISTANCING if cue(f"stance.{one}").search(own)), frame)
        certainty = _certainty(own, frame)
        is_real = certainty not in (Certainty.ASKED, Certainty.SUPPOSED)
        found = tuple(words(text, start, end))
        change = stated_change(said, start, found, text[lead_from:start]) if is_real else None
        yield Clause(
            text=said,
            span=(start, end),
            sentence=sentence,
            words=found,
            content=content(found),
            negated=_is_negated(own, change),
            is_order=_is_order(own),
            is_conditional=bool(cue("grammar.condition").search(own)),
            certainty=certainty,
            duration=next((one for its, one in _DURATIONS if its.search(own)), Duration.UNSTATED),
            change=change,
        )
        lead_from = end


def _split(text: str, start: int, end: int) -> Iterator[Span]:
    start = _after_lead_in(text, start, end)
    for joint in _JOINT.finditer(text, start, end):
        if joint.start() > start and _is_break(joint, start, end):
            yield from _trimmed(text, start, joint.start())
            start = _after_lead_in(text, joint.end(), end)
    yield from _trimmed(text, start, end)


def _is_break(joint: re.Match[str], start: int, end: int) -> bool:
    text = joint.string
    starter = cue("grammar.after_and" if joint["joining"] else "grammar.after_comma")
    if not (joint["hard"] or joint[0].isspace() or starter.match(text, joint.end(), end)):
        return False
    before = text[start : joint.start()]
    if before.count('"') % 2 or before.count("`") % 2 or before.count("(") > before.count(")"):
        return False
    is_fronted = cue("grammar.fronted").match(before) and "," not in before
    is_half_a_subject = joint["joining"] and len(before.split()) < 3  # "My wife and I live here."
    return ";" in joint[0] or not (is_fronted or is_half_a_subject)


def _after_lead_in(text: str, start: int, end: int) -> int:
    lead_in = _LEAD_IN.match(text, start, end)
    return lead_in.end() if lead_in else start


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    trailing = cue("grammar.trailing").search(text, max(start, end - 12), end)
    said = text[start : trailing.start() if trailing else end].rstrip(",;: \t\r\n")
    if any(map(str.isalnum, said)):
        yield start, start + len(said)


def _certainty(clause: str, frame: Certainty | None) -> Certainty:
    is_question = "?" in clause[-3:] or "？" in clause[-3:] or cue("stance.asked").match(clause)
    if is_question and not cue("stance.polite_rule").match(clause):
        return Certainty.ASKED
    if frame in (None, Certainty.REPORTED) and cue("stance.hedged").search(clause):
        return Certainty.HEDGED
    return frame or Certainty.STATED


def _is_negated(clause: str, change: StatedChange | None) -> bool:
    """The "not" of "use X, not Y" denies only Y, and one in a condition only the condition."""
    if change and change.kind is not ChangeKind.UPDATED:
        return change.kind is ChangeKind.ENDED
    if condition := cue("grammar.condition").search(clause):
        clause = clause[: condition.start()] or clause.partition(",")[2] or clause
    return bool(cue("grammar.negation").search(clause))


def _is_order(clause: str) -> bool:
    starts = [0]
    if fronted := cue("grammar.fronted").match(clause):
        starts += [fronted.end() + 1, *(at.end() for at in _ENDS_A_PHRASE.finditer(clause))]
        starts += [habit.start() for habit in cue("stance.habit").finditer(clause)]
    return any(cue("grammar.order").match(clause, at) for at in starts)
