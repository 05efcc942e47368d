"""What old turns may add to a prompt that does not ask about the past: a few telling sentences."""

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.text import Span
from keepwell.domain.turn import Role
from keepwell.language import telling
from keepwell.language.authorship import own_sentences
from keepwell.language.terms import index_terms
from keepwell.language.turns import terms_of
from keepwell.recall.excerpts import Excerpt
from keepwell.recall.postings import hashed
from keepwell.recall.ranker import Ranking

_TURNS_READ = 10
_MOST_FOR_AN_ORDER, _MOST_FOR_A_QUESTION = 2, 3
_EXCERPT_CHARS = 360
_SHORT_TURN = 200
# Evidence is a passage's cosine plus this much for each rare term that a sentence of it shares.
_FOR_A_TERM, _MOST_TERMS = 0.15, 2.5
_ENOUGH_FOR_AN_ORDER, _ENOUGH_FOR_A_QUESTION = 0.62, 0.56
_WITHOUT_A_VECTOR = 0.35
_FROM_THE_REQUEST = 0.85


class QuietTurns:
    """Chooses among the rows that are `related` to the prompt. It counts what it has given."""

    def __init__(self, ranking: Ranking, related: NDArray[np.bool_]) -> None:
        self._ranking, self._is_question = ranking, ranking.wanted.is_question
        self._places = _MOST_FOR_A_QUESTION if self._is_question else _MOST_FOR_AN_ORDER
        candidates, prompt = ranking.candidates, ranking.wanted.text
        # A paste shares some words with everything, so only those around it count.
        typed = " ".join(prompt[start:end] for start, end in own_sentences(prompt))
        terms = list(
            set(index_terms(typed)) - terms_of("recall.small_talk") - ranking.wanted.grammar
        )
        self._rarity = dict(zip(terms, candidates.rarity(hashed(terms)).tolist(), strict=True))
        own = np.nan_to_num(ranking.similarity, nan=_WITHOUT_A_VECTOR) * related
        # Of an old request that is like this one, it is the reply that has something to tell.
        inherited = candidates.beside(own, -1) * candidates.has_role(Role.ASSISTANT)
        self._closeness = np.maximum(own, np.minimum(inherited, 0.6) * _FROM_THE_REQUEST)
        turns = (self._closeness > 0) & ~candidates.is_record
        self.rows = np.zeros_like(related)
        for among in (turns & candidates.has_role(Role.ASSISTANT), turns):
            self.rows[next(ranking.best_first(among, _TURNS_READ), [])] = True

    def part_to_show(self, row: int, excerpt: Excerpt) -> Excerpt | None:
        is_persons = excerpt.read.turn.role not in (Role.ASSISTANT, Role.SUMMARY)
        spans = excerpt.found_by(telling.statements if is_persons else telling.reports)
        if not (self._places and spans):
            return None
        shared = {span: self._shared(excerpt.text_at(span)) for span in spans}
        spans.sort(key=lambda span: -shared[span])
        lasting = [s for s in spans if is_persons and telling.lasts(excerpt.text_at(s))]
        is_brief = len(excerpt.text) <= _SHORT_TURN
        if self._is_enough(row, shared[spans[0]]):
            spans = [*(span for span in spans if shared[span] or is_brief)] or spans
        elif is_persons and is_brief and (lasting or self._is_question or self._has_all(excerpt)):
            pass  # The passage is little but these sentences, so its closeness is theirs.
        elif not (self._is_question and (spans := [s for s in lasting if shared[s]])):
            return None
        self._places -= 1
        return excerpt.only(_fitting(spans))

    def _shared(self, sentence: str) -> float:
        return sum(self._rarity.get(term, 0) for term in set(index_terms(sentence)))

    def _has_all(self, excerpt: Excerpt) -> bool:
        return bool(self._rarity) and self._rarity.keys() <= set(index_terms(excerpt.text))

    def _is_enough(self, row: int, shared: float) -> bool:
        evidence = self._closeness.item(row) + _FOR_A_TERM * min(shared, _MOST_TERMS)
        bar = _ENOUGH_FOR_A_QUESTION if self._is_question else _ENOUGH_FOR_AN_ORDER
        return shared > 0 and evidence >= bar


def _fitting(spans: list[Span]) -> list[Span]:
    """The first, and those of the others that there is room for."""
    kept = spans[:1]
    for span in spans[1:]:
        if sum(end - start for start, end in (*kept, span)) <= _EXCERPT_CHARS:
            kept.append(span)
    return kept
