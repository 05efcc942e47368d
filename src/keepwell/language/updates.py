"""Whether a later sentence is worth showing beside an earlier text, as a possible update."""

from keepwell.language.analysis import Certainty, Clause, analyze
from keepwell.language.changes import may_state_change
from keepwell.language.comparison import outdates, restates
from keepwell.language.lexicon import cue
from keepwell.language.telling import is_statement, values
from keepwell.language.words import content_words, words

_LONGEST_STATEMENT = 200
_MEANT = (Certainty.STATED, Certainty.HEDGED)


def may_update(
    later: str, earlier: str, *, same_subject: bool, same_point: bool, in_work: bool
) -> bool:
    """The encoder tells `same_subject` and `same_point`, which words alone cannot.

    `in_work`, all that is said is close in meaning, so a statement needs a new value too.
    """
    later = as_order(later)
    is_signalled = bool(cue("recall.signals_change").search(later))
    is_brief = max(len(later), len(earlier)) <= _LONGEST_STATEMENT
    mine, theirs = content_words(later), content_words(earlier)
    may_follow_up = (
        same_subject and is_brief and (same_point or is_signalled) and not mine <= theirs
    )
    if not (may_follow_up or mine & theirs or may_state_change(later)):
        return False  # This spares most sentences their slow analysis.
    stated = [clause for clause in analyze(later) if clause.certainty in _MEANT]
    if not stated:
        return False
    # A request is like many an earlier one. It updates none unless it has a change or a value.
    has_value = _has_another_value(later, earlier)
    if not (has_value or any(map(_names_a_change, stated)) or is_statement(later)):
        return False
    if in_work and not (has_value and (is_signalled or mine & theirs)):
        may_follow_up = False
    if may_follow_up and (is_signalled or not _repeats_any(later, earlier)):
        return True
    return outdates(later, earlier)


def as_order(request: str) -> str:
    """A polite request as the order that it is: "Can you replace X with Y?" asks nothing."""
    polite = cue("recall.politely").match(request)
    return request[polite.end() :].strip(" ?") if polite else request


def _has_another_value(later: str, earlier: str) -> bool:
    """Whether it has a new number where `earlier` has a number, or likewise a new name."""
    new, old = values(later) - content_words(earlier), values(earlier)
    return not {one[0].isdigit() for one in new}.isdisjoint(one[0].isdigit() for one in old)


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
