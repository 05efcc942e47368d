"""What the ranker makes of a person's search: the rows that have its words, or its meaning."""

from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from keepwell.db.transaction import Transaction
from keepwell.domain.browsing import Criteria
from keepwell.domain.errors import Unavailable
from keepwell.domain.turn import Role
from keepwell.recall.cache import IndexCache, View
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.ranker import rank

Rows = NDArray[np.intp]

_ALL_WORDS = 0.999
_MOST_WORDS = 0.5
_CLOSE = 0.3
_BONUS_FOR_WORDS = 0.2


class Nominations:
    """Rows of the index, each list best first. It holds no waiting, rejected or revoked record."""

    def __init__(
        self, tx: Transaction, cache: IndexCache, view: View, rows: CandidateSet, criteria: Criteria
    ) -> None:
        self.notices: list[str] = []
        self._candidates = rows
        wanted = ParsedQuery.of(criteria.words, None)  # A speaker's name is a word like any.
        self.has_terms = bool(wanted.terms)
        try:
            vector = cache.meanings.encoder.encode_query(wanted.topic)
            cosines = cache.meanings.cosines(view.indexes, vector, tx)
        except Unavailable as error:
            self.notices.append(f"This search is by words alone. {error}")
            cosines = np.full(len(rows.passages), np.nan, np.float32)
        ranking = rank(rows, wanted, cosines, datetime.now(UTC), cache.meanings.rescaled)
        self._scores, coverage = ranking.scores, ranking.words.coverage
        self._has_words = coverage >= _ALL_WORDS
        closeness = np.nan_to_num(ranking.similarity) + _BONUS_FOR_WORDS * coverage
        self._is_close = ((closeness >= _CLOSE) | (coverage >= _MOST_WORDS)) & ~self._has_words

        # Which agent a turn was said to is known only to the database.
        admitted = [bool(criteria.agent) or criteria.admits(tx.labels_of(i)) for i in view.indexes]
        sizes = [len(index.passages) for index in view.indexes.values()]
        in_scope = np.repeat(admitted, sizes)[rows.rows["first_passage"]]
        is_summary = rows.has_role(Role.SUMMARY)
        self._layers = {
            "record": in_scope & rows.is_record,
            "summary": in_scope & is_summary,
            "turn": in_scope & ~rows.is_record & ~is_summary,
        }

    def with_words(self, layer: str) -> Rows:
        return self._best_first(np.flatnonzero(self._layers[layer] & self._has_words))

    def closest(self, layer: str, most: int) -> Rows:
        rows = np.flatnonzero(self._layers[layer] & self._is_close)
        if len(rows) > most:
            rows = np.sort(rows[np.argpartition(-self._scores[rows], most)[:most]])
        return self._best_first(rows)

    def ids(self, rows: Rows) -> list[str]:
        return b" ".join(self._candidates.rows["id"][rows].tolist()).decode().split()

    def ranked(self, record_ids: list[str]) -> list[str]:
        """The best first, and then in their given order those that have no score."""
        rows = np.array([self._candidates.record_rows.get(id, -1) for id in record_ids], np.intp)
        scores = np.where(rows >= 0, self._scores[rows], -np.inf)
        return [record_ids[at] for at in np.argsort(-scores, kind="stable").tolist()]

    def _best_first(self, rows: Rows) -> Rows:
        return rows[np.argsort(-self._scores[rows], kind="stable")]
