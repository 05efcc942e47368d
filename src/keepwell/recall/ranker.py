"""The one scorer: a weighted sum of signals, then precedence among records on one subject."""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.embedding import Floats
from keepwell.language import dates
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.matching import WordMatch, match_meaning, match_words
from keepwell.recall.overruling import Asked, Contender
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.postings import hashed
from keepwell.recall.signals import signals

_FILE = tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))
WEIGHTS: dict[str, float] = _FILE["fitted"] | _FILE["judged"]

_CONTENDERS = 8
_LEAD = 0.01
_ON_THE_SUBJECT = 0.3


@dataclass(frozen=True, slots=True)
class Ranking:
    """Every row's score. `cosines` has a value for each passage, and `similarity` for each row."""

    candidates: CandidateSet
    wanted: ParsedQuery
    words: WordMatch
    cosines: Floats
    similarity: Floats
    signals: dict[str, Floats]
    scores: Floats
    now: float
    rescale: Callable[[Any], Any]  # Puts a cosine on the scale of the default encoder.
    _vectors: dict[int, Floats | None] = field(default_factory=dict)

    def why(self, row: int) -> dict[str, float]:
        shares = ((name, WEIGHTS[name] * values.item(row)) for name, values in self.signals.items())
        return {name: round(share, 6) for name, share in shares if share or name == "meaning"}

    def is_asked_about(self, row: int) -> bool:
        return bool(self.similarity[row] >= _ON_THE_SUBJECT or self.words.coverage[row] >= 0.5)

    def best_passage(self, row: int) -> int:
        best, count = (
            self.candidates.rows["first_passage"][row],
            self.candidates.rows["passages"][row],
        )
        if count > 1:
            words, cosines = (v[best : best + count] for v in (self.words.passage, self.cosines))
            # A passage without a vector must not lose for that.
            cosines = np.where(np.isnan(cosines), np.fmax.reduce(cosines, initial=0), cosines)
            best += (words / (words.max() or 1) + 2 * cosines).argmax()
        return int(best)

    def cosine(self, row: int, other: int) -> float | None:
        """Of the best passages of two rows; None if the index holds no vector of either."""
        one, two = (self._vector_of(either) for either in (row, other))
        return None if one is None or two is None else float(self.rescale(one @ two))

    def _vector_of(self, row: int) -> Floats | None:
        if row not in self._vectors:
            self._vectors[row] = self.candidates.vector_of(self.best_passage(row))
        return self._vectors[row]

    def best_first(self, among: NDArray[np.bool_], size: int) -> Iterator[list[int]]:
        """The rows `among` in ever larger batches. Of two that tie, the later comes first."""
        rows = np.flatnonzero(among)
        # Rounded, so that the last bit of a sum decides nothing.
        keys = -(np.rint(self.scores[rows] * 1e3).astype(np.int64) << 32 | rows)
        done = 0
        while done < len(rows):
            upto = min(done + size, len(rows))
            best = np.sort(np.partition(keys, upto - 1)[:upto])[done:]
            yield (-best & 2**32 - 1).tolist()
            done, size = upto, size * 2


def rank(
    candidates: CandidateSet,
    wanted: ParsedQuery,
    cosines: Floats,
    now: datetime,
    rescale: Callable[[Any], Any] = np.asarray,
) -> Ranking:
    """The days that the query names are those of the zone that `now` is in."""
    words = match_words(candidates, wanted)
    similarity = match_meaning(candidates, words, cosines)
    periods = dates.periods(wanted.text, now, now.tzinfo or UTC, candidates.years)
    found = signals(candidates, wanted, words, cosines, similarity, periods)
    scores = np.zeros(candidates.size, np.float32)
    for name, values in found.items():
        scores += np.float32(WEIGHTS[name]) * values
    ranking = Ranking(
        candidates, wanted, words, cosines, similarity, found, scores, now.timestamp(), rescale
    )
    if len(candidates.record_rows) > 1:
        _give_precedence(ranking)
    return ranking


def _give_precedence(ranking: Ranking) -> None:
    """Lift a record just above one that it overrules, however close that one's wording is."""
    candidates, scores = ranking.candidates, ranking.scores
    closeness = np.where(np.isnan(ranking.similarity), ranking.words.coverage, ranking.similarity)
    terms, asked = frozenset(hashed(ranking.wanted.terms)), Asked.by(ranking.wanted)
    contenders: dict[int, Contender] = {}
    for row in next(ranking.best_first(candidates.is_record, 4 * _CONTENDERS)):
        statement = candidates.statements[candidates.id_of(row)]
        if statement.holds_at(ranking.now) and len(contenders) < _CONTENDERS:
            exact, matched = ranking.words.exact.item(row), terms & statement.wording.terms
            contenders[row] = Contender(statement, closeness.item(row), exact, matched)
    lifts = ranking.signals["precedence"] = np.zeros_like(scores)
    for row, contender in contenders.items():
        for other, rival in contenders.items():
            if rival.overrules(contender, asked):
                lifts[other] = max(lifts[other], scores[row] - scores[other] + _LEAD)
                break
    scores[:] += WEIGHTS["precedence"] * lifts
