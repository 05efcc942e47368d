"""Telling when an old turn repeats what has since been replaced, revoked or has expired."""

import re
import time
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from operator import attrgetter

from keepwell.recall.index import Statement, Wording
from keepwell.recall.postings import hashed
from keepwell.recall.terms import index_terms

_CLAUSE_END = re.compile(r"[.,;:!?\n]| (?:and|but|so|because) ")
# Two statements often share one of these without sharing a subject.
_LIGHT_VERBS = frozenset(hashed(index_terms("use get make take put think")))
_ENDED_AT = attrgetter("ended_at")


@dataclass(frozen=True, slots=True)
class _Value:
    """A record's value until `ended_at`. A text mentions it if it holds `needed` of `terms`."""

    record_id: str
    ended_at: float
    terms: frozenset[int]
    needed: int
    subject: frozenset[int] = frozenset()  # If there are any, one of these is needed too.
    is_denied: bool = False  # Its successor has the same words, as in "no longer".

    def is_in(self, said: set[int]) -> bool:
        has_subject = not self.subject or not self.subject.isdisjoint(said)
        return has_subject and len(self.terms & said) >= max(self.needed, 1)


class Replacements:
    """The values that the visible records once had."""

    def __init__(self, statements: Mapping[str, Statement]) -> None:
        self._statements = statements
        self._replaced: list[_Value] = []
        self._reworded: list[_Value] = []
        self._revoked: list[_Value] = []
        self._expiring: list[_Value] = []
        for id, statement in sorted(statements.items()):
            standing, wording = statement.standing, statement.wording
            if successor := statements.get(standing.superseded_by or ""):
                self._replaced += _lost(id, standing.ends_at, wording, successor.wording)
            if standing.revoked_at:
                self._revoked.append(_whole(id, standing.revoked_at, wording))
            elif not (standing.superseded_by or standing.is_for_one_session):
                self._expiring.append(_whole(id, standing.ends_at, wording))
            for earlier, until in statement.earlier_wordings:
                if not earlier.terms <= wording.terms:
                    self._reworded += _lost(id, until, earlier, wording)
        self._expiring.sort(key=_ENDED_AT)

    def outdating(self, text: str, said_at: float, at: float) -> list[str]:
        """The records, as of `at`, that took the place of a value which `text` mentions."""
        if not (self._replaced or self._reworded):
            return []
        said = _terms(text)
        ended = [value for value in self._replaced if value.ended_at <= at] + self._reworded
        mentioned = (
            value
            for value in ended
            if said_at <= value.ended_at
            and value.is_in(said)
            and not self._holds_elsewhere(value, said, at)
        )
        current = ((value, self._current(value.record_id, at)) for value in mentioned)
        # A value that has come back is not an old one.
        return list(
            dict.fromkeys(
                id
                for value, id in current
                if value.is_denied or not value.terms <= self._statements[id].wording.terms
            )
        )

    def restates_revoked(self, text: str, said_at: float) -> bool:
        """Whether `text` repeats a record that was revoked later, and not said anew."""
        return self._restates(self._revoked, text, said_at, time.time())

    def restates_expired(self, text: str, said_at: float, at: float) -> bool:
        """The same for a record that had expired by `at`."""
        expired = self._expiring[: bisect_right(self._expiring, at, key=_ENDED_AT)]
        return self._restates(expired, text, said_at, at)

    def _restates(self, values: list[_Value], text: str, said_at: float, at: float) -> bool:
        earlier = [value for value in values if said_at <= value.ended_at]
        said = _terms(text) if earlier else set()
        return any(
            value.is_in(said) and _is_its_point(value, text) and not self._holds_again(value, at)
            for value in earlier
        )

    def _holds_elsewhere(self, value: _Value, said: set[int], at: float) -> bool:
        """Whether `said` is nearer to a record in force that has the same value, of its own."""
        in_common = len(said & (self._statements[value.record_id].wording.terms | value.terms))
        successor = self._current(value.record_id, at)
        return any(
            value.terms & said <= other.wording.terms
            and len(said & other.wording.terms) > in_common
            and other.holds_at(at)
            and id != successor
            for id, other in self._statements.items()
        )

    def _holds_again(self, value: _Value, at: float) -> bool:
        terms = self._statements[value.record_id].wording.terms
        return any(
            other.wording.terms == terms and other.holds_at(at)
            for other in self._statements.values()
        )

    def _current(self, record_id: str, at: float) -> str:
        for _ in self._statements:  # Bounded, since a restore can close a circle.
            standing = self._statements[record_id].standing
            if standing.ends_at > at or standing.superseded_by not in self._statements:
                break
            record_id = standing.superseded_by or ""
        return record_id


def _lost(record_id: str, ended_at: float, old: Wording, new: Wording) -> list[_Value]:
    """What `old` says and `new` does not: its names and numbers, or else any words."""
    lost, values = old.terms - new.terms, []
    if names := lost & old.names - old.numbers:
        values.append(_Value(record_id, ended_at, names, 1))
    if numbers := lost & old.numbers:  # A number or a weekday alone could be of anything.
        values.append(_Value(record_id, ended_at, numbers, 1, old.terms - old.numbers))
    if values or lost:
        return values or [_Value(record_id, ended_at, lost, ceil(len(lost) / 2))]
    return [_Value(record_id, ended_at, old.terms, ceil(len(old.terms) * 0.6), is_denied=True)]


def _whole(record_id: str, ended_at: float, wording: Wording) -> _Value:
    """All its names and numbers and one other word; without those, every word."""
    value = wording.names & wording.terms or wording.terms
    subject = wording.terms - value
    return _Value(record_id, ended_at, value, len(value), subject - _LIGHT_VERBS or subject)


def _is_its_point(value: _Value, text: str) -> bool:
    """A value of one word has to be half of a clause: "I smoke", but not "run the smoke test"."""
    if len(value.terms | value.subject) > 1:
        return True
    clauses = map(_terms, _CLAUSE_END.split(text))
    return any(value.terms <= clause and len(clause) <= 2 for clause in clauses)


def _terms(text: str) -> set[int]:
    return set(hashed(index_terms(text)))
