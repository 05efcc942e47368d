"""Telling what part of an old turn stands behind a record that has been withdrawn."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter

from keepwell.db.read_back import ReadRecord
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn
from keepwell.language.turns import phrases
from keepwell.recall.excerpts import Excerpt, quoted_spans
from keepwell.recall.index import IndexedRecord
from keepwell.recall.postings import term_hashes
from keepwell.recall.wording import Wording, hashes_of

_LIGHT_VERBS, _USER = hashes_of("recall.light_verbs"), hashes_of("recall.user")
# Nobody said that the turn behind such a record was wrong.
_HARMLESS_LAPSES = ("observed", "proposed", "approved", "lapsed unreviewed", "not yet valid")
_ENDED_AT = itemgetter(0)

_Ended = list[tuple[float, Wording]]


class Withdrawals:
    """The visible records that end without a successor."""

    def __init__(self, statements: Iterable[IndexedRecord]) -> None:
        self._statements = list(statements)
        self._revoked: _Ended = []
        self._expiring: _Ended = []
        for statement in self._statements:
            standing = statement.standing
            if standing.revoked_at:
                self._revoked.append((standing.revoked_at, statement.wording))
            elif not (standing.superseded_by or standing.is_for_one_session):
                self._expiring.append((standing.ends_at, statement.wording))
        self._revoked.sort(key=_ENDED_AT)
        self._expiring.sort(key=_ENDED_AT)

    def withheld(
        self, excerpt: Excerpt, citing: Iterable[ReadRecord], at: float
    ) -> dict[Span, str]:
        """The spans that may not be shown as of `at`, each with the reason."""
        found = {
            span: reason
            for cited in citing
            if (reason := _why_withdrawn(cited, excerpt.read.turn))
            for span in quoted_spans(excerpt.read, [cited])
        }
        expired = self._expiring[: bisect_right(self._expiring, at, key=_ENDED_AT)]
        for ended, moment, how in (
            (self._revoked, time.time(), "was revoked"),
            (expired, at, "has expired"),
        ):
            for span in self._repeating(excerpt.without(found), ended, moment):
                found[span] = f"it repeats a record that {how}"
        return found

    def _repeating(self, excerpt: Excerpt, ended: _Ended, at: float) -> Iterator[Span]:
        """The sentences that repeat a record which ended later, and was not said anew."""
        turn = excerpt.read.turn
        if not (later := ended[bisect_left(ended, turn.said_at.timestamp(), key=_ENDED_AT) :]):
            return
        # A record says "Ana" or "the user" where a turn says "I" or "you".
        person = turn.speaker if turn.role is Role.USER else turn.scope["user"]
        unsaid, text = _USER | term_hashes(person), excerpt.text
        said = term_hashes(text)
        for _, wording in later:
            if _restates(text, said, wording, unsaid) and not self._holds_again(wording, at):
                parts = {span: excerpt.text_at(span) for span in excerpt.sentences()}
                own = [s for s, p in parts.items() if _restates(p, term_hashes(p), wording, unsaid)]
                rest = excerpt.without(own).text
                is_spread = not own or _restates(rest, term_hashes(rest), wording, unsaid)
                yield from excerpt.spans if is_spread else own

    def _holds_again(self, wording: Wording, at: float) -> bool:
        return any(
            other.wording.terms == wording.terms and other.holds_at(at)
            for other in self._statements
        )


def _why_withdrawn(cited: ReadRecord, turn: Turn) -> str | None:
    if turn.id in cited.outdated_turns:
        return "its record has been edited"
    is_over = cited.lapse == "expired" and "session" in cited.record.scope
    if cited.lapse and cited.lapse not in _HARMLESS_LAPSES and not is_over:
        return f"its record is {cited.lapse}"
    return None


def _restates(text: str, said: frozenset[int], wording: Wording, unsaid: frozenset[int]) -> bool:
    """It needs all the names and numbers, and enough of the rest not to be another claim."""
    terms = wording.terms - unsaid
    value = wording.names & terms or terms
    rest = terms - value - _LIGHT_VERBS or terms - value
    if not (value and value <= said) or (rest and rest.isdisjoint(said)):
        return False
    if len(terms) > 1 and (wording.numbers or not rest or 2 * len(rest & said) > len(rest)):
        return True
    # "I smoke" is in "yes, I smoke", but not in "run the smoke test".
    clauses = map(term_hashes, phrases(text))
    return any(value <= clause and len(clause - terms) <= 1 for clause in clauses)
