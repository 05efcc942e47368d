"""Which sentences of an old turn still tell something, as a request or a narration does not."""

import re

from keepwell.language.analysis import Certainty, Duration, analyze
from keepwell.language.authorship import own_sentences
from keepwell.language.lexicon import cue
from keepwell.language.sentences import Span

_FEWEST_REPORTING_WORDS = 6
_LONGEST_SENTENCE = 400
_HEADING = re.compile(r"\W{0,4}#|.*:\W{0,4}$")


def reports(reply: str) -> list[Span]:
    """Where an assistant tells how things are, and not what it is about to do."""
    return [
        (start, end)
        for start, end in own_sentences(reply)
        if end - start <= _LONGEST_SENTENCE
        and len((said := reply[start:end]).split()) >= _FEWEST_REPORTING_WORDS
        and not (said.endswith("?") or _HEADING.match(said) or is_narration(said))
    ]


def statements(prompt: str) -> list[Span]:
    """Where a person tells something in their own words, and does not ask for something."""
    return [(start, end) for start, end in own_sentences(prompt) if _states(prompt[start:end])]


def is_narration(sentence: str) -> bool:
    return bool(cue("recall.narration").search(sentence))


def lasts(statement: str) -> bool:
    """Whether it tells of a habit, a taste or the speaker, which no one task uses up."""
    return _is_standing(statement) or bool(cue("recall.about_oneself").match(statement))


def _is_standing(sentence: str) -> bool:
    durations = {one.duration for one in analyze(sentence) if one.certainty is Certainty.STATED}
    is_habit = not durations.isdisjoint((Duration.HABIT, Duration.FOR_GOOD))
    return is_habit or bool(cue("recall.liking").search(sentence))


def _states(sentence: str) -> bool:
    return _is_standing(sentence) or any(
        clause.certainty is not Certainty.ASKED
        and not (clause.is_order or cue("recall.request").search(clause.text))
        for clause in analyze(sentence)[:1]
    )
