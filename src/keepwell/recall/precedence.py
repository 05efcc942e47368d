"""Whether one record overrules another on the point that a query asks about."""

import math
from dataclasses import dataclass

from keepwell.recall.index import Statement, term_hashes

_NEARLY_AS_CLOSE = 0.2
_SAME_SUBJECT = 0.3
_SAME_SUBJECT_IF_REPLACED = 0.25
_SAME_POINT = 0.55
_SAME_KIND_OF_ANSWER = 0.22

_CHANGING = term_hashes(
    "move switch migrate change replace instead now forward longer over upgrade relocate rename"
    " raise lower postpone"
)
_CHOOSING = _CHANGING | term_hashes("use choose pick adopt go standardise standardize because")
_NO_POINT = term_hashes("decide decision agree final should use run get make put")


@dataclass(frozen=True, slots=True)
class Contender:
    """A record, how close it is to the query, and the query's terms that it holds."""

    statement: Statement
    closeness: float
    exact: float
    matched: frozenset[int]

    def overrules(self, other: "Contender") -> bool:
        if not self.closeness >= _NEARLY_AS_CLOSE * other.closeness > 0 or self.exact < other.exact:
            return False
        own, theirs = self.statement.standing, other.statement.standing
        if "hypothesis" in (own.kind, theirs.kind):
            return own.kind != "hypothesis" and self._has_the_subject_of(other)
        if own.authority > theirs.authority and set() < other.matched <= self.matched:
            return self._has_the_subject_of(other)
        is_later = own.valid_from > theirs.valid_from and own.authority >= theirs.authority
        return is_later and own.kind == "decision" and self._decides_anew(other)

    def _has_the_subject_of(self, other: "Contender") -> bool:
        # One noun in common raises a cosine by itself, so then it has to be higher.
        is_glancing = 0 < len(self.matched & other.matched) < len(other.matched) / 2
        return self._cosine(other) >= (_SAME_POINT if is_glancing else _SAME_SUBJECT)

    def _decides_anew(self, other: "Contender") -> bool:
        wording, old = self.statement.wording, other.statement.wording
        plain = wording.terms - wording.names
        replaces = bool(plain & _CHANGING) or self._answers_like(other)
        if self._cosine(other) < (_SAME_SUBJECT_IF_REPLACED if replaces else _SAME_SUBJECT):
            return False
        if replaces or other.statement.standing.kind == "decision":
            return replaces  # Many decisions stand side by side on one subject.
        if plain & _CHOOSING or (other.matched - _NO_POINT <= self.matched and not old.numbers):
            return True
        # "We decided to rewrite billing" names the subject of "Marta owns billing", to another end.
        return not (self.matched - _NO_POINT and plain - self.matched - old.terms - _NO_POINT)

    def _answers_like(self, other: "Contender") -> bool:
        """Whether the two are still alike once what they owe to the query is taken out."""
        beyond_query = self._cosine(other) - self.closeness * other.closeness
        spread = math.sqrt(abs((1 - self.closeness**2) * (1 - other.closeness**2)))
        return beyond_query > _SAME_KIND_OF_ANSWER * spread

    def _cosine(self, other: "Contender") -> float:
        one, two = self.statement, other.statement
        if one.vector is not None and two.vector is not None:
            return float(one.vector @ two.vector)
        return _SAME_POINT if len(one.wording.terms & two.wording.terms) >= 2 else 0
