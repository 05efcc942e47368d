"""Cutting a user's own sentences into statements that are whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from keepwell.language.analysis import Certainty, Clause, Duration, analyze
from keepwell.language.lexicon import cue
from keepwell.language.sentences import LIST_ITEM, Span, unwrapped

MAX_CHARS = 300
# In a long paste, a person's own words are at either end.
_SENTENCES_AT_EACH_END = 20
_THEIR_VIEW = (Certainty.STATED, Certainty.HEDGED)


@dataclass(frozen=True, slots=True)
class OwnStatement:
    """Neighbouring clauses of one sentence in `turn_text`. Their spans count from `offset`."""

    turn_text: str
    offset: int
    clauses: tuple[Clause, ...]

    @property
    def span(self) -> Span:
        return self.offset + self.clauses[0].span[0], self.offset + self.clauses[-1].span[1]

    @property
    def text(self) -> str:
        return unwrapped(self.turn_text[slice(*self.span)])

    @property
    def is_for_now(self) -> bool:
        return is_for_now(self.clauses)

    def part(self, first: int, stop: int | None = None) -> "OwnStatement":
        return OwnStatement(self.turn_text, self.offset, self.clauses[first:stop])


def statements(text: str, sentences: Sequence[Span]) -> Iterator[OwnStatement]:
    """What the sentences state or order, without the questions and hearsay in them."""
    if len(sentences) > 2 * _SENTENCES_AT_EACH_END:
        sentences = [*sentences[:_SENTENCES_AT_EACH_END], *sentences[-_SENTENCES_AT_EACH_END:]]
    for start, end in _regrouped(text, sentences):
        if not _is_prose(text[start:end]):
            continue
        for is_theirs, run in groupby(analyze(text[start:end]), _is_their_view):
            whole = OwnStatement(text, start, tuple(run))
            if is_theirs:
                yield from (one for one in _shortened(whole) if " " in one.text)


def is_for_now(clauses: Sequence[Clause]) -> bool:
    return any(clause.duration in (Duration.ONCE, Duration.FOR_NOW) for clause in clauses)


def is_sure(clauses: Sequence[Clause]) -> bool:
    return all(clause.certainty is Certainty.STATED for clause in clauses)


def is_negated(text: str) -> bool:
    return bool(cue("grammar.negation").search(text))


def _regrouped(text: str, sentences: Sequence[Span]) -> list[Span]:
    """What finishes a sentence is joined to it, and a consequence (", so") stands apart."""
    joined: list[Span] = []
    for start, end in sentences:
        follows = joined and text[joined[-1][1] : start].isspace()
        if follows and _continues(text, joined[-1], (start, end)):
            start = joined.pop()[0]
        if consequence := cue("keeping.consequence").search(text, start, end):
            joined.append((start, consequence.start() - len(", ")))
            start = consequence.start()
        joined.append((start, end))
    return joined


def _continues(text: str, before: Span, sentence: Span) -> bool:
    """Whether a sentence is an exception to the one before, or finishes it on a new line."""
    start, end = sentence
    if cue("keeping.exception").match(text, start):
        return True
    if LIST_ITEM.match(text, start):
        head = text[slice(*before)].partition("\n")[0].rstrip()
        is_rule = cue("keeping.for_good").search(head) or cue("keeping.standing_order").match(head)
        return bool(is_rule and head.endswith(":") and end - before[0] <= MAX_CHARS)
    is_open = text[before[1] - 1] not in ".!?" and text.count("\n", before[1], start) == 1
    is_phrase = cue("grammar.continuation").match(text, start) and "," not in text[start:end]
    return bool(is_open and is_phrase)


def _is_prose(sentence: str) -> bool:
    letters = sum(char.isalpha() or char == " " for char in sentence)
    return not sentence.startswith(("#", "/", "<", "[")) and letters > 0.7 * len(sentence)


def _is_their_view(clause: Clause) -> bool:
    return clause.certainty in _THEIR_VIEW


def _shortened(whole: OwnStatement) -> Iterator[OwnStatement]:
    if len(whole.text) <= MAX_CHARS:
        yield whole
    elif (half := len(whole.clauses) // 2) > 0:
        yield from _shortened(whole.part(0, half))
        yield from _shortened(whole.part(half))
