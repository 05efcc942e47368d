"""Telling when an old turn mentions a value that has since been replaced."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

from keepwell.recall.index import IndexedRecord
from keepwell.recall.postings import term_hashes
from keepwell.recall.wording import Wording


@dataclass(frozen=True, slots=True)
class _Value:
    """A record's value until `ended_at`. A text mentions it if it holds `needed` of `terms`."""

    record_id: str
    ended_at: float
    terms: frozenset[int]
    needed: int
    subject: frozenset[int] = frozenset()  # If there are any, one of these is needed too.
    is_denied: bool = False  # Its successor has the same words, as in "no longer".

    def is_in(self, said: frozenset[int]) -> bool:
        has_subject = not self.subject or not self.subject.isdisjoint(said)
        return has_subject and len(self.terms & said) >= max(self.needed, 1)


class Replacements:
    """The values that the visible records once had."""

    def __init__(self, statements: Mapping[str, IndexedRecord]) -> None:
        self._statements = statements
        self._replaced: list[_Value] = []
        self._reworded: list[_Value] = []
        for id, statement in sorted(statements.items()):
            standing, wording = statement.standing, statement.wording
            if successor := statements.get(standing.superseded_by or ""):
                self._replaced += _lost(id, standing.ends_at, wording, successor.wording)
            for earlier, until in statement.earlier_wordings:
                if not earlier.terms <= wording.terms:
                    self._reworded += _lost(id, until, earlier, wording)

    def outdating(self, text: str, said_at: float, at: float) -> list[str]:
        """The records, as of `at`, that took the place of a value which `text` mentions."""
        if not (self._replaced or self._reworded):
            return []
        said = term_hashes(text)
        ended = [value for value in self._replaced if value.ended_at <= at] + self._reworded
        successors = []
        for value in ended:
            if said_at <= value.ended_at and value.is_in(said):
                id = self._current(value.record_id, at)
                is_back = not value.is_denied and value.terms <= self._statements[id].wording.terms
                if not is_back and not self._holds_elsewhere(value, id, said, at):
                    successors.append(id)
        return list(dict.fromkeys(successors))

    def _holds_elsewhere(
        self, value: _Value, successor: str, said: frozenset[int], at: float
    ) -> bool:
        """Whether `said` is nearer to a record in force that has the same value, of its own."""
        in_common = len(said & (self._statements[value.record_id].wording.terms | value.terms))
        return any(
            value.terms & said <= other.wording.terms
            and len(said & other.wording.terms) > in_common
            and other.holds_at(at)
            and id != successor
            for id, other in self._statements.items()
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
    if values and (others := lost - old.names) and (kept := old.terms & new.terms):
        values.append(_Value(record_id, ended_at, others, 1, kept))  # A name may open the sentence.
    if values or lost:
        return values or [_Value(record_id, ended_at, lost, ceil(len(lost) / 2))]
    return [_Value(record_id, ended_at, old.terms, ceil(len(old.terms) * 0.6), is_denied=True)]
