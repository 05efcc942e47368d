"""Whether one record overrules another on the point that a query asks about."""

import math
from dataclasses import dataclass

from keepwell.language.questions import owners
from keepwell.language.turns import time_terms
from keepwell.recall.index import IndexedRecord
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.postings import hashed, term_hashes
from keepwell.recall.wording import hashes_of

_NEARLY_AS_CLOSE = 0.2
_SAME_SUBJECT = 0.3
_SAME_SUBJECT_IF_REPLACED = 0.25
_SAME_POINT = 0.55
_SAME_KIND_OF_ANSWER = 0.22

_CHANGING = hashes_of("recall.changing")
_CHOOSING = hashes_of("recall.choosing") | _CHANGING
_UNSETTLED = hashes_of("recall.unsettled")
_NO_POINT = hashes_of("recall.no_point")
_HANDING_OVER = hashes_of("recall.handing_over")
_AMOUNTS = hashes_of("recall.amounts").union(hashed(time_terms()))


@dataclass(frozen=True, slots=True)
class Asked:
    """What a query says of its answer: that it is a person, or whose it is."""

    is_who: bool
    owners: frozenset[int]

    @classmethod
    def by(cls, query: ParsedQuery) -> "Asked":
        return cls(query.asking.who, term_hashes(owners(query.text)))


@dataclass(frozen=True, slots=True)
class Contender:
    """A record, how close it is to the query, and the query's terms that it holds."""

    statement: IndexedRecord
    closeness: float
    exact: float
    matched: frozenset[int]

    def overrules(self, other: "Contender", asked: Asked) -> bool:
        if not self.closeness >= _NEARLY_AS_CLOSE * other.closeness > 0 or self.exact < other.exact:
            return False
        own, theirs = self.statement.standing, other.statement.standing
        if own.kind == "hypothesis":
            return False
        is_later = own.valid_from > theirs.valid_from and own.authority >= theirs.authority
        if is_later and own.kind == "decision" and self._decides_anew(other, asked):
            return True
        is_stronger = own.authority > theirs.authority and set() < other.matched <= self.matched
        return (is_stronger or theirs.kind == "hypothesis") and self._has_the_subject_of(other)

    def _has_the_subject_of(self, other: "Contender") -> bool:
        # One noun in common raises a cosine by itself, so then it has to be higher.
        is_glancing = 0 < len(self.matched & other.matched) < len(other.matched) / 2
        return self._cosine(other) >= (_SAME_POINT if is_glancing else _SAME_SUBJECT)

    def _decides_anew(self, other: "Contender", asked: Asked) -> bool:
        """When in doubt it does, since the note then still comes second."""
        wording, old = self.statement.wording, other.statement.wording
        kind, plain = other.statement.standing.kind, wording.terms - wording.names
        cosine = self._cosine(other)
        answers_alike = self._answers_like(other, cosine)
        replaces = answers_alike or bool(plain & _CHANGING)
        if cosine < (_SAME_SUBJECT_IF_REPLACED if replaces else _SAME_SUBJECT):
            return False
        if asked.is_who:  # "We moved billing to Kubernetes" does not say who owns billing.
            return answers_alike or other.matched <= self.matched or bool(plain & _HANDING_OVER)
        if replaces or kind == "decision":
            return replaces  # Many decisions stand side by side on one subject.
        is_unsettled = kind == "hypothesis" or (old.terms - other.matched) & _UNSETTLED
        return bool(is_unsettled or plain & _CHOOSING) or self._could_answer_for(other, asked)

    def _could_answer_for(self, other: "Contender", asked: Asked) -> bool:
        """Whether it has a figure or a name where the other has, or else no point of its own."""
        wording, old = self.statement.wording, other.statement.wording
        if asked.owners & (other.matched - self.matched):
            return False
        if (old.numbers | old.terms & _AMOUNTS) - other.matched:
            return bool(wording.numbers or wording.terms & _AMOUNTS)
        if old.names - other.matched and wording.names - self.matched:
            return True
        # "Logs are kept private" names the subject of "Logs go to Loki", to another end.
        own_point = wording.terms - wording.names - self.matched - old.terms - _NO_POINT
        return not (own_point and self.matched - _NO_POINT)

    def _answers_like(self, other: "Contender", cosine: float) -> bool:
        """Whether the two are still alike once what they owe to the query is taken out."""
        beyond_query = cosine - self.closeness * other.closeness
        spread = math.sqrt(abs((1 - self.closeness**2) * (1 - other.closeness**2)))
        return beyond_query > _SAME_KIND_OF_ANSWER * spread

    def _cosine(self, other: "Contender") -> float:
        one, two = self.statement, other.statement
        if one.vector is not None and two.vector is not None:
            return float(one.vector @ two.vector)
        return _SAME_POINT if len(one.wording.terms & two.wording.terms) >= 2 else 0
