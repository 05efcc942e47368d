"""Whether a row bears on a prompt at all. A ranking always has a best row; this can have none."""

import math

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.turn import Role
from keepwell.language.questions import points
from keepwell.language.telling import is_narration
from keepwell.language.turns import adds_to
from keepwell.language.work import work_question
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.excerpts import Excerpt
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.query import Query
from keepwell.recall.quiet import QuietTurns
from keepwell.recall.ranker import Ranking

# A record is one deliberate statement. Turns are many and loosely worded, so chance matches more.
_RECORD_SIMILARITY = 0.3
_TURN_SIMILARITY = 0.36
_CLOSEST = 3
_MANY_TURNS, _BEST_RANKED = 100, 5
_BONUS_FOR_WORDS = 0.2
_ENOUGH_WORDS = 0.6
_MOST_BY_WORDS = 8  # If more rows have the words, they are everyday ones.
_POINTING_SIMILARITY = 0.55
_POINTING_WITH_A_WORD = 0.4


def beyond_english(candidates: CandidateSet, prompt: ParsedQuery) -> NDArray[np.bool_]:
    """The passages whose cosine, under an English encoder, only tells languages apart."""
    is_judged = np.append(candidates.rows["is_latin"], False) & prompt.is_english
    return np.asarray(~is_judged[candidates.row_of_passage])


class Relevance:
    """Which `rows` a query may take, and what part of each."""

    def __init__(self, ranking: Ranking, query: Query, session: str | None) -> None:
        self._ranking, self._query = ranking, query
        self.rows = query.allowed(ranking.candidates)
        self._quiet: QuietTurns | None = None
        if not query.unasked:
            return
        allowed, candidates = self.rows, ranking.candidates
        related = allowed & relevant(ranking)
        if ranking.wanted.asks_memory:
            self.rows = related | allowed & _answering(ranking, related)
        else:
            self._quiet = QuietTurns(ranking, related, session)
            self.rows = allowed & np.where(candidates.is_record, related, self._quiet.rows)

    def part_to_show(self, row: int, excerpt: Excerpt) -> Excerpt | None:
        if not self._query.unasked:
            return excerpt
        if not adds_something(excerpt.text, self._ranking.wanted):
            return None
        if self._quiet:
            return self._quiet.part_to_show(row, excerpt)
        if excerpt.read.turn.role is Role.ASSISTANT:
            narration = (one for one in excerpt.sentences() if is_narration(excerpt.text_at(one)))
            return excerpt.without(narration) or None
        return excerpt


def relevant(ranking: Ranking) -> NDArray[np.bool_]:
    """The rows that are worth putting before a model unasked."""
    candidates, words, wanted = ranking.candidates, ranking.words, ranking.wanted
    in_common = np.maximum(words.coverage, words.speaks_of / 2)
    closeness = np.nan_to_num(ranking.similarity) + _BONUS_FOR_WORDS * in_common
    is_named = words.exact >= 0.5
    if points(wanted.text):
        bar = np.where(words.coverage > 0, _POINTING_WITH_A_WORD, _POINTING_SIMILARITY)
        bears = candidates.is_record & (closeness >= bar)
    else:
        bears = _close_in_meaning(candidates, closeness, "?" in wanted.text) | _close_in_words(
            ranking
        )
        if "precedence" in ranking.signals and (bears & candidates.is_record).any():
            bears |= ranking.signals["precedence"] > 0  # A note must not come without its ruling.
        # An answer often shares nothing with the query but the question before it.
        is_asked = (
            candidates.beside((bears & candidates.rows["has_question"]).astype(np.float32), -1) > 0
        )
        bears |= is_asked & (candidates.brevity > 0.5)
    return np.asarray((bears | is_named) & ~candidates.has_role(Role.TOOL))


def _answering(ranking: Ranking, related: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """What a question about the past gets although its wording is not close to theirs."""
    candidates, signals = ranking.candidates, ranking.signals
    found = np.zeros(candidates.size, bool)
    if "rule" in signals:
        found |= signals["rule"] > 0
    if "date" in signals and work_question(ranking.wanted.text).activity:
        found |= signals["date"] >= signals["date"].max().clip(min=1)
    if related.any() and candidates.turns >= _MANY_TURNS:  # Then the ranking is the better judge.
        found[next(ranking.best_first(~candidates.is_record, _BEST_RANKED))] = True
    return np.asarray(found & ~candidates.has_role(Role.TOOL))


def _close_in_meaning(
    candidates: CandidateSet, closeness: np.ndarray, is_question: bool
) -> NDArray[np.bool_]:
    is_close = closeness >= np.where(candidates.is_record, _RECORD_SIMILARITY, _TURN_SIMILARITY)
    for layer in (candidates.is_record, ~candidates.is_record):
        if count := int(layer.sum()):
            best = np.where(layer, closeness, -1).argmax()
            is_close[best] |= closeness[best] >= _bar_for_the_best(count)
    if is_question:  # It needs memory more often than an order does.
        closest = np.argpartition(-closeness, min(_CLOSEST, candidates.size) - 1)[:_CLOSEST]
        is_close[closest] |= closeness[closest] >= _RECORD_SIMILARITY
    return np.asarray(is_close)


def _close_in_words(ranking: Ranking) -> NDArray[np.bool_]:
    coverage = ranking.words.coverage
    has_the_words, has_the_name = coverage >= _ENOUGH_WORDS, ranking.words.speaks_of > 0
    is_close = has_the_words & ranking.candidates.is_record
    for holders in (has_the_words, has_the_name):
        is_close |= holders & (holders.sum() <= _MOST_BY_WORDS)
    # Without a vector, words are all there is to go by.
    return np.asarray(is_close | np.isnan(ranking.similarity) & (coverage >= _ENOUGH_WORDS / 3))


def _bar_for_the_best(among: int) -> float:
    """The fewer rows there are, the less likely it is that the closest is so by chance."""
    return max(0.22, 0.17 + 0.028 * math.log(among))


def adds_something(passage: str, prompt: ParsedQuery) -> bool:
    """Whether a turn says more than small talk and the prompt itself."""
    if passage.strip() in prompt.text:
        return False
    return len(passage) > 200 or adds_to(passage, set(prompt.terms))
