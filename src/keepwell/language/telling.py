"""Which sentences of an old turn still tell something, as a request or a narration does not."""

from keepwell.language.analysis import Certainty, Duration, analyze
from keepwell.language.authorship import own_sentences
from keepwell.language.lexicon import cue
from keepwell.language.sentences import Span, sentences
from keepwell.language.tools import TOOLS
from keepwell.language.words import words

_FEWEST_REPORTING_WORDS = 6


def reports(reply: str) -> list[Span]:
    """Where an assistant tells how things are, and not what it is about to do.

    Headings and short items are kept only beside a full sentence.
    """
    said = {(start, end): reply[start:end] for start, end in sentences(reply)}
    kept = [span for span, text in said.items() if not (text.endswith("?") or is_narration(text))]
    return kept if any(len(said[s].split()) >= _FEWEST_REPORTING_WORDS for s in kept) else []


def statements(prompt: str) -> list[Span]:
    """Where a person tells something in their own words, and does not ask for something."""
    return [(start, end) for start, end in own_sentences(prompt) if is_statement(prompt[start:end])]


def declares(statement: str) -> bool:
    """Whether it has a statement's own marks, which an order with an unusual verb lacks."""
    return bool(cue("recall.declares").search(statement))


def values(statement: str) -> set[str]:
    """The stems of its names, numbers and tools. A path says where, and is none."""
    said = (word for word in words(statement) if "/" not in word.text)
    return {word.stem for word in said if word.is_name or word.text in TOOLS}


def is_narration(sentence: str) -> bool:
    if cue("recall.intent").search(sentence):
        return True
    is_chatter = cue("recall.narration").search(sentence)
    return bool(is_chatter and not cue("recall.explanation").search(sentence))


def lasts(statement: str) -> bool:
    """Whether it tells of a habit, a taste or the speaker, which no one task uses up."""
    is_personal = cue("recall.about_oneself").match(statement)
    return is_standing(statement) or bool(is_personal and not cue("recall.plan").match(statement))


def is_standing(sentence: str) -> bool:
    durations = {one.duration for one in analyze(sentence) if one.certainty is Certainty.STATED}
    is_habit = not durations.isdisjoint((Duration.HABIT, Duration.FOR_GOOD))
    return is_habit or bool(cue("recall.liking").search(sentence))


def is_statement(sentence: str) -> bool:
    return is_standing(sentence) or any(
        clause.certainty is not Certainty.ASKED
        and not (clause.is_order or cue("recall.request").search(clause.text))
        for clause in analyze(sentence)[:1]
    )
