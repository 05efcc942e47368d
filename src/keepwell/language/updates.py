"""Whether a later sentence is worth showing beside an earlier text, as a possible update."""

from keepwell.language.analysis import Certainty, analyze
from keepwell.language.comparison import outdates, restates
from keepwell.language.lexicon import cue
from keepwell.language.words import content_words, words

_LONGEST_STATEMENT = 200


def may_update(later: str, earlier: str, same_subject: bool, same_point: bool) -> bool:
    """The two flags are what the encoder says of them, which words alone cannot tell."""
    if not any(clause.certainty is Certainty.STATED for clause in analyze(later)):
        return False
    if outdates(later, earlier):
        return True
    if not same_subject or max(len(later), len(earlier)) > _LONGEST_STATEMENT:
        return False
    if content_words(later) <= content_words(earlier):
        return False
    if cue("recall.signals_change").search(later):
        return True
    return same_point and not any(_repeats(later, one.text) for one in analyze(earlier))


def _repeats(later: str, earlier: str) -> bool:
    """Whether they say the same in other words, with the same names and numbers."""
    if not restates(later, earlier):
        return False
    names = {word.stem for text in (later, earlier) for word in words(text) if word.is_name}
    return bool(names) and names <= content_words(later) & content_words(earlier)
