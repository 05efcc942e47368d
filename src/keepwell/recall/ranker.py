"""The one scorer: a weighted sum of signals, then precedence among records on one subject."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.embedding import Floats
from keepwell.domain.text import Span
from keepwell.recall.index import Statement
from keepwell.recall.matching import Wanted, WordMatch, match_meaning
from keepwell.recall.pool import Pool
from keepwell.recall.postings import hashed
from keepwell.recall.signals import signals

_FILE = tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))
WEIGHTS: dict[str, float] = _FILE["fitted"] | _FILE["judged"]

_CONTENDERS = 8
_SAME_SUBJECT = 0.3
_SAME_POINT = 0.55
_NEARLY_AS_CLOSE = 0.33
_LEAD = 0.01


@dataclass(frozen=True, slots=True)
class Ranking:
    """Every row's score. `cosines` has a value for each passage, and `similarity` for each row."""

    pool: Pool
    wanted: Wanted
    words: WordMatch
    cosines: Floats
    similarity: Floats
    signals: dict[str, Floats]
    scores: Floats

    def why(self, row: int) -> dict[str, float]:
        shares = ((name, WEIGHTS[name] * values.item(row)) for name, values in self.signals.items())
        return {name: round(share, 6) for name, share in shares if share or name == "meaning"}

    def best_passage(self, row: int) -> Span:
        best, count = self.pool.rows["first_passage"][row], self.pool.rows["passages"][row]
        if count > 1:
            words, cosines = (v[best : best + count] for v in (self.words.passage, self.cosines))
            # A passage without a vector must not lose for that.
            cosines = np.where(np.isnan(cosines), np.fmax.reduce(cosines, initial=0), cosines)
            best += (words / (words.max() or 1) + 2 * cosines).argmax()
        _, start, end, _ = self.pool.passages.item(best)
        return start, end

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


def rank(pool: Pool, wanted: Wanted, words: WordMatch, cosines: Floats, now: float) -> Ranking:
    similarity = match_meaning(pool, words, cosines)
    found = signals(pool, wanted, words, similarity, now)
    scores = np.zeros(pool.size, np.float32)
    for name, values in found.items():
        scores += np.float32(WEIGHTS[name]) * values
    ranking = Ranking(pool, wanted, words, cosines, similarity, found, scores)
    if len(pool.record_rows) > 1:
        _give_precedence(ranking, now)
    return ranking


def _give_precedence(ranking: Ranking, now: float) -> None:
    """Lift a record just above one that it overrules, however close that one's wording is."""
    pool, scores = ranking.pool, ranking.scores
    closeness = np.where(np.isnan(ranking.similarity), ranking.words.coverage, ranking.similarity)
    asked = set(hashed(ranking.wanted.terms))
    contenders: dict[int, Statement] = {}
    for row in next(ranking.best_first(pool.is_record, 4 * _CONTENDERS)):
        statement = pool.statements[pool.id_of(row)]
        if statement.standing.ends_at > now and len(contenders) < _CONTENDERS:
            contenders[row] = statement
    lifts = ranking.signals["precedence"] = np.zeros_like(scores)
    for row, statement in contenders.items():
        for other, rival in contenders.items():
            if (
                closeness[other] >= _NEARLY_AS_CLOSE * closeness[row] > 0
                and ranking.words.exact[other] >= ranking.words.exact[row]
                and _overrules(rival, statement, asked)
                and _share_a_subject(rival, statement, asked)
            ):
                lifts[other] = max(lifts[other], scores[row] - scores[other] + _LEAD)
                break
    scores[:] += WEIGHTS["precedence"] * lifts


def _overrules(one: Statement, other: Statement, asked: set[int]) -> bool:
    a, b = one.standing, other.standing
    if "hypothesis" in (a.kind, b.kind):
        return a.kind != "hypothesis"
    if a.authority > b.authority and set() < asked & other.wording.terms <= one.wording.terms:
        return True
    is_later = a.valid_from > b.valid_from and a.authority >= b.authority
    return is_later and a.kind == "decision" != b.kind


def _share_a_subject(one: Statement, other: Statement, asked: set[int]) -> bool:
    if one.vector is not None and other.vector is not None:
        # One noun in common raises a cosine by itself, so then it has to be higher.
        matched = asked & other.wording.terms
        is_glancing = 0 < len(matched & one.wording.terms) < len(matched) / 2
        return float(one.vector @ other.vector) >= (_SAME_POINT if is_glancing else _SAME_SUBJECT)
    return len(one.wording.terms & other.wording.terms) >= 2
