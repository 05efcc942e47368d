"""Whether a later sentence is worth showing beside an earlier text, as a possible update."""

from keepwell.language.analysis import Certainty, Clause, analyze
from keepwell.language.changes import may_state_change
from keepwell.language.comparison import outdates, restates
from keepwell.language.lexicon import cue
from keepwell.language.telling import is_statement
from keepwell.language.words import content_words, words

_LONGEST_STATEMENT = 200


def may_update(later: str, earlier: str, same_subject: bool, same_point: bool) -> bool:
    """The two flags are what the encoder says of them, which words alone cannot tell."""
    is_signalled = bool(cue("recall.signals_change").search(later))
    is_brief = max(len(later), len(earlier)) <= _LONGEST_STATEMENT
    mine, theirs = content_words(later), content_words(earlier)
    may_follow_up = same_subject and is_brief and (same_point or is_signalled) and mine - theirs
    if not (may_follow_up or mine & theirs or may_state_change(later)):
        return False  # This spares most sentences their slow analysis.
    stated = [clause for clause in analyze(later) if clause.certainty is Certainty.STATED]
    # A request is like many an earlier one, and updates nothing unless it names a change.
    if not (stated and (any(map(_names_a_change, stated)) or is_statement(later))):
        return False
    if may_follow_up and (is_signalled or not _repeats_any(later, earlier)):
        return True
    return outdates(later, earlier)


def _names_a_change(clause: Clause) -> bool:
    """The "now" of "Now run the tests" only brings in the next step."""
    if not (change := clause.change):
        return False
    is_next_step = clause.is_order and cue("recall.next_step").match(clause.text)
    return bool(change.old or (change.is_plain and not is_next_step))


def _repeats_any(later: str, earlier: str) -> bool:
    return any(_repeats(later, clause.text) for clause in analyze(earlier))


def _repeats(later: str, earlier: str) -> bool:
    """Whether they say the same in other words, with the same names and numbers."""
    if not restates(later, earlier):
        return False
    names = {word.stem for text in (later, earlier) for word in words(text) if word.is_name}
    return bool(names) and names <= content_words(later) & content_words(earlier)
