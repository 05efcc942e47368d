"""The one scorer: a weighted sum of signals, taken over the visible scopes and no others."""

import math
import tomllib
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.embedding import Floats
from keepwell.domain.record import Origin
from keepwell.domain.turn import Role
from keepwell.recall.index import ROLE_CODES, ScopeIndex

WEIGHTS: dict[str, float] = tomllib.loads(
    files(__package__).joinpath("weights.toml").read_text(encoding="utf-8")
)
_K1, _B = 1.2, 0.75


@dataclass(frozen=True, slots=True)
class Ranking:
    """Every live row's signals. `coverage` is the share of the query's weight that a row holds."""

    ids: list[str]
    live: NDArray[np.bool_]
    roles: NDArray[np.int8]
    shares: dict[str, Floats]
    scores: Floats
    similarity: Floats
    coverage: Floats

    def why(self, row: int) -> dict[str, float]:
        return {name: float(share[row]) for name, share in self.shares.items() if share[row]}


def rank(indexes: list[ScopeIndex], query_terms: list[str], query_vector: Floats) -> Ranking:
    rows = np.concatenate([index.rows for index in indexes])
    first_row = first_session = 0
    for index in indexes:
        own = rows[first_row : first_row + len(index.ids)]
        own["previous"][own["previous"] >= 0] += first_row
        own["session"] += first_session
        first_row += len(index.ids)
        first_session += index.sessions

    live, is_record = rows["live"], rows["role"] == ROLE_CODES[None]
    bm25, coverage = _bm25(indexes, query_terms, rows["length"], live)
    similarity = np.concatenate([index.similarities(query_vector) for index in indexes])
    words, meaning = _z_score(bm25, live), _z_score(similarity, live)
    match = (words + meaning) / 2
    best_in_session = np.full(first_session, -np.inf, np.float32)
    np.maximum.at(best_in_session, rows["session"], match)
    signals = {
        "words": words,
        "meaning": meaning,
        "previous_turn": np.where(rows["previous"] >= 0, match[rows["previous"]].clip(0), 0),
        "session": best_in_session[rows["session"]],
        "record": is_record,
        "authority": rows["authority"] / Origin.USER_STATED.authority,
        "user_turn": rows["role"] == ROLE_CODES[Role.USER],
        "tool_output": rows["role"] == ROLE_CODES[Role.TOOL],
    }
    shares = {name: (WEIGHTS[name] * value).astype(np.float32) for name, value in signals.items()}
    ids = [row_id for index in indexes for row_id in index.ids]
    scores = np.sum(list(shares.values()), axis=0)
    return Ranking(ids, live, rows["role"], shares, scores, similarity, coverage)


def _bm25(
    indexes: list[ScopeIndex], query_terms: list[str], lengths: Floats, live: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    scores, covered = np.zeros_like(lengths), np.zeros_like(lengths)
    damping = _K1 * (1 - _B + _B * lengths / max(float(lengths[live].mean()), 1))
    whole_weight = 0.0
    for term in dict.fromkeys(query_terms):
        counts = np.concatenate([index.counts(term) for index in indexes])
        holders = np.count_nonzero(counts)
        weight = math.log(1 + (np.count_nonzero(live) - holders + 0.5) / (holders + 0.5))
        scores += weight * counts * (_K1 + 1) / (counts + damping)
        covered += weight * (counts > 0)
        whole_weight += weight
    return scores, covered / np.float32(whole_weight or 1)


def _z_score(values: Floats, live: NDArray[np.bool_]) -> Floats:
    standard: Floats = (values - values[live].mean()) / np.float32(values[live].std() or 1)
    return standard
