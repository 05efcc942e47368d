"""Whether a later sentence is worth showing beside an earlier text, as a possible update."""

from keepwell.language.analysis import Certainty, analyze
from keepwell.language.comparison import outdates
from keepwell.language.lexicon import cue
from keepwell.language.words import content_words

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
    return same_point or bool(cue("recall.signals_change").search(later))
