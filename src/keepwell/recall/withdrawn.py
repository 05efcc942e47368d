"""Telling when an old turn repeats a record that has since been revoked, or has expired."""

import re
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter

from keepwell.domain.turn import Role, Turn
from keepwell.recall.index import IndexedRecord, Wording, term_hashes

_CLAUSE_END = re.compile(r"[.,;:!?\n]| (?:and|but|so|because|since|which|that) ")
# Two statements often share one of these without sharing a subject.
_LIGHT_VERBS = term_hashes("use get make take put think")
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

    def repeats_revoked(self, turn: Turn) -> bool:
        """Whether it repeats a record that was revoked later, and not said anew."""
        return self._repeats(turn, self._revoked, time.time())

    def repeats_expired(self, turn: Turn, at: float) -> bool:
        """The same for a record that had expired by `at`."""
        expired = self._expiring[: bisect_right(self._expiring, at, key=_ENDED_AT)]
        return self._repeats(turn, expired, at)

    def _repeats(self, turn: Turn, ended: _Ended, at: float) -> bool:
        if not (later := ended[bisect_left(ended, turn.said_at.timestamp(), key=_ENDED_AT) :]):
            return False
        # A record says "Ana" or "the user" where a turn says "I" or "you".
        person = turn.speaker if turn.role is Role.USER else turn.scope["user"]
        unsaid, said = term_hashes(f"user {person}"), term_hashes(turn.text)
        return any(
            _restates(turn.text, said, wording, unsaid) and not self._holds_again(wording, at)
            for _, wording in later
        )

    def _holds_again(self, wording: Wording, at: float) -> bool:
        return any(
            other.wording.terms == wording.terms and other.holds_at(at)
            for other in self._statements
        )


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
    clauses = map(term_hashes, _CLAUSE_END.split(text))
    return any(value <= clause and len(clause - terms) <= 1 for clause in clauses)
