"""What old turns may add to a prompt that does not ask about the past.

On real sessions, what helps is mostly an assistant's closing report on the same piece of work, from
a recent conversation. A person's turns are mostly requests, so few of them qualify.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.text import Span
from keepwell.domain.turn import Role
from keepwell.language import telling
from keepwell.language.authorship import own_sentences
from keepwell.language.terms import index_terms
from keepwell.language.turns import terms_of
from keepwell.recall.excerpts import Excerpt
from keepwell.recall.postings import Ints, hashed
from keepwell.recall.ranker import Ranking

_TURNS_READ = 6
_MOST_SHOWN = 2
_WITHOUT_A_VECTOR = 0.35

# The log-odds that a reply helps, rounded from a fit on model-labelled replays of tuning owners.
_BASE_ODDS, _ENOUGH_ODDS = -10.75, -2.1
_FOR_COSINE, _FOR_STANDING_OUT, _FOR_WORDS, _FOR_COVERAGE = 2.7, 0.73, 0.3, 0.8
_FOR_LATER_SESSIONS, _FOR_LATER_TURNS = -0.3, -0.35
_FOR_LENGTH, _FOR_TYPED_SHARE = 0.67, 1.85
_SHORTEST_FITTED = 150

# The evidence for a person's statement is its cosine, and something for each rare term shared.
_SOME_EVIDENCE, _STRONG_EVIDENCE = 0.56, 0.8
_FOR_A_TERM, _MOST_TERMS = 0.15, 2.5
_SHORT_TURN = 200


class QuietTurns:
    """Chooses the `rows` to read, and counts what it has given of them.

    The turns of the present `session` have places of their own, since a caller may drop them.
    """

    def __init__(self, ranking: Ranking, related: NDArray[np.bool_], session: str | None) -> None:
        self._ranking = ranking
        candidates, prompt = ranking.candidates, ranking.wanted.text
        # A paste shares some words with everything, so only those around it count.
        typed = " ".join(prompt[start:end] for start, end in own_sentences(prompt))
        self._typed_share = len(typed) / len(prompt)
        terms = list(
            set(index_terms(typed)) - terms_of("recall.small_talk") - ranking.wanted.grammar
        )
        self._rarity = dict(zip(terms, candidates.rarity(hashed(terms)).tolist(), strict=True))
        self._closeness = np.nan_to_num(ranking.similarity, nan=_WITHOUT_A_VECTOR)
        self._is_present = candidates.in_session(session)
        self._given = Counter[bool]()

        is_reply = candidates.has_role(Role.ASSISTANT) | candidates.has_role(Role.SUMMARY)
        self.rows = np.zeros_like(related)
        for among in (related & self._is_present, related & ~self._is_present):
            self.rows[self._helpful(np.flatnonzero(among & is_reply))] = True
            persons = among & ~is_reply & ~candidates.is_record
            self.rows[next(ranking.best_first(persons, _TURNS_READ), [])] = True

    def part_to_show(self, row: int, excerpt: Excerpt) -> Excerpt | None:
        is_present = self._is_present.item(row)
        if self._given[is_present] == _MOST_SHOWN:
            return None
        is_reply = excerpt.read.turn.role in (Role.ASSISTANT, Role.SUMMARY)
        spans = excerpt.found_by(telling.reports) if is_reply else self._statements(row, excerpt)
        self._given[is_present] += bool(spans)
        return excerpt.only(spans) or None

    def _helpful(self, replies: Ints) -> list[int]:
        """The few of `replies` that are likely enough to help."""
        ranking, candidates = self._ranking, self._ranking.candidates
        sessions = candidates.session[replies]
        latest = candidates.session[~candidates.is_record & ~self._is_present].max(initial=0)
        ends = np.append(candidates.session_starts[1:], candidates.size)[sessions]
        odds = (
            _BASE_ODDS
            + _FOR_TYPED_SHARE * self._typed_share
            + _FOR_COSINE * self._closeness[replies]
            + _FOR_STANDING_OUT * ranking.signals["meaning"][replies]
            + _FOR_WORDS * np.log1p(ranking.words.row[replies])
            + _FOR_COVERAGE * ranking.words.coverage[replies]
            + _FOR_LATER_SESSIONS * np.log1p((latest - sessions).clip(min=0))
            + _FOR_LATER_TURNS * np.log1p(ends - replies - 1)
        )
        best = odds.argsort(kind="stable")[-_TURNS_READ:]
        spans = [candidates.span_of(ranking.best_passage(row)) for row in replies[best].tolist()]
        chars = [max(end - start, _SHORTEST_FITTED) for start, end in spans]
        odds = odds[best] + _FOR_LENGTH * np.log(chars)
        chosen = odds.argsort(kind="stable")[-_MOST_SHOWN:]
        return list(replies[best][chosen[odds[chosen] >= _ENOUGH_ODDS]])

    def _statements(self, row: int, excerpt: Excerpt) -> list[Span]:
        said = {span: excerpt.text_at(span) for span in excerpt.found_by(telling.statements)}
        is_brief = len(excerpt.text) <= _SHORT_TURN
        if self._ranking.candidates.in_coding_session[row]:
            return [
                span
                for span, text in said.items()
                if self._evidence(row, text) >= _bar_in_work(text, excerpt.text)
            ]
        lasting = [span for span, text in said.items() if telling.lasts(text)]
        if not is_brief:
            return [span for span in lasting if self._evidence(row, said[span]) >= _SOME_EVIDENCE]
        # The passage is little but these sentences, so its closeness is theirs.
        is_wanted = self._ranking.wanted.is_question or self._has_all(excerpt.text)
        is_wanted |= self._evidence(row, excerpt.text) >= _SOME_EVIDENCE
        return list(said) if is_wanted else lasting

    def _has_all(self, said: str) -> bool:
        return bool(self._rarity) and self._rarity.keys() <= set(index_terms(said))

    def _evidence(self, row: int, said: str) -> float:
        shared = sum(self._rarity.get(term, 0) for term in set(index_terms(said)))
        return shared and self._closeness.item(row) + _FOR_A_TERM * min(shared, _MOST_TERMS)


def _bar_in_work(statement: str, passage: str) -> float:
    """In a coding session most statements are about the task, and end with it."""
    is_plain = len(passage) <= _SHORT_TURN and telling.declares(statement)
    if is_plain and telling.values(statement):
        return _SOME_EVIDENCE
    is_alone = is_plain and statement == passage.strip()
    return _STRONG_EVIDENCE if is_alone or telling.is_standing(statement) else np.inf
