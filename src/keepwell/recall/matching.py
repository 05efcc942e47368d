"""How well each row matches a query, by its words and by its meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.embedding import Floats
from keepwell.recall.index import ScopeIndex
from keepwell.recall.pool import Pool
from keepwell.recall.postings import Ints, hashed
from keepwell.recall.terms import index_terms

_K1, _B = 1.2, 0.75
_MOST_TERMS = 24
_EDGE_CHARS = 3000


@dataclass(frozen=True, slots=True)
class Wanted:
    """A query as it is matched. `topic` lacks the speakers' names, which would swamp a vector."""

    text: str
    topic: str
    names: list[str]
    terms: list[str]

    @classmethod
    def of(cls, text: str, pool: Pool | None) -> "Wanted":
        if len(text) > 2 * _EDGE_CHARS:  # What is asked stands before or after a paste.
            text = f"{text[:_EDGE_CHARS]}\n{text[-_EDGE_CHARS:]}"
        if pool and pool.speaker_pattern and (names := pool.speaker_pattern.findall(text)):
            topic = " ".join(pool.speaker_pattern.sub("", text).split())
            # "Will" is a speaker, but "will" is not.
            names = [name for name in names if index_terms(name) or not name.islower()]
            if terms := index_terms(topic):
                return cls(text, topic, names, sorted(set(terms)))
            return cls(text, text, names, sorted(set(index_terms(text))))
        return cls(text, text, [], sorted(set(index_terms(text))))


@dataclass(frozen=True, slots=True)
class WordMatch:
    """BM25 at three widths, and the shares of the query's weight that a row holds."""

    passage: Floats
    row: Floats
    window: Floats
    session: Floats
    coverage: Floats
    first_mention: Floats
    exact: Floats


def match_words(pool: Pool, indexes: Sequence[ScopeIndex], terms: list[str]) -> WordMatch:
    size = pool.size
    term, passage, count = _occurrences(pool, indexes, terms)
    row = pool.row_of_passage[passage]
    pairs, pair_of = np.unique(term * size + row, return_inverse=True)
    pair_term, pair_row = np.divmod(pairs, size)
    pair_count = np.bincount(pair_of, count)
    weight = _rarity(np.bincount(pair_term, minlength=len(terms)), size)

    in_passage = weight[term] * _saturated(count, pool.passage_length[passage])
    by_passage = _sums(passage, in_passage, len(pool.passages))
    share = weight[pair_term] / (weight.sum() or 1)
    is_first = np.diff(pair_term, prepend=-1) > 0
    is_exact = np.array([term[0] == "=" or _is_code(term) for term in terms], bool)
    exact = (is_exact * weight / (weight[is_exact].sum() or 1))[pair_term]
    # Numbered anew, so that the tables below have no line for a term that no row holds.
    line, held = is_first.cumsum() - 1, weight[pair_term[is_first]]
    return WordMatch(
        passage=by_passage,
        row=pool.best_of_passages(by_passage),
        window=_in_windows(pool, line, pair_row, pair_count, held),
        session=_in_sessions(pool, line, pair_row, pair_count, len(held)),
        coverage=_sums(pair_row, share, size),
        first_mention=_sums(pair_row[is_first], share[is_first], size),
        exact=_sums(pair_row, exact, size),
    )


def match_meaning(pool: Pool, words: WordMatch, cosines: Floats) -> Floats:
    """Each row's best cosine; NaN if it has no vector, or none of the passage that matches."""
    similarity, is_unknown = pool.best_of_passages(cosines), np.isnan(cosines)
    if is_unknown.any():
        similarity[pool.best_of_passages(words.passage * ~is_unknown) < words.row / 2] = np.nan
    return similarity


def _is_code(term: str) -> bool:
    """Whether it is a ticket's number or a hash, and not a count or a year."""
    return len(term) >= 4 and any(map(str.isdigit, term)) and term[:-2] not in ("19", "20")


def _occurrences(
    pool: Pool, indexes: Sequence[ScopeIndex], terms: list[str]
) -> tuple[Ints, Ints, NDArray[Any]]:
    hashes = np.array(hashed(terms), np.int64)
    found, first_passage = [], 0
    for index in indexes:
        for postings in index.postings:
            term, passage, count = postings.find(hashes)
            found.append((term, passage + first_passage, count))
        first_passage += len(index.passages)
    term, passage, count = (np.concatenate(column) for column in zip(*found, strict=True))
    kept = pool.row_of_passage[passage] < pool.size
    if len(terms) > _MOST_TERMS:
        holders = np.bincount(term[kept], minlength=len(terms))
        rarest_first = np.where(holders, holders, np.inf).argsort(kind="stable")
        kept &= rarest_first.argsort()[term] < _MOST_TERMS
    return term[kept], passage[kept], count[kept].astype(np.float32)


def _in_windows(
    pool: Pool, line: Ints, row: Ints, count: NDArray[Any], weight: NDArray[Any]
) -> Floats:
    width, windows = pool.size + 1, pool.window[row]
    cells = (line[:, None] * width + windows).ravel()
    table = _sums(cells, count.repeat(windows.shape[1]), len(weight) * width).reshape(-1, width)
    lengths = pool.window_length / max(float(pool.window_length.mean()), 1)
    saturated = _saturated(table[:, :-1], lengths.astype(np.float32))
    scores: Floats = np.einsum("t,tr->r", weight.astype(np.float32), saturated)
    return scores


def _in_sessions(pool: Pool, line: Ints, row: Ints, count: NDArray[Any], lines: int) -> Floats:
    width = len(pool.session_length)
    table = _sums(line * width + pool.session[row], count, lines * width).reshape(-1, width)
    lengths = pool.session_length / max(float(pool.session_length.mean()), 1)
    weight = _rarity((table > 0).sum(axis=1), width)
    scores = np.einsum("t,ts->s", weight, _saturated(table, lengths))
    return np.asarray(scores, np.float32)[pool.session]


def _rarity(holders: Ints, among: int) -> NDArray[Any]:
    return np.log1p((among - holders + 0.5) / (holders + 0.5))


def _saturated(count: NDArray[Any], relative_length: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(count / (count + _K1 * (1 - _B + _B * relative_length)))


def _sums(places: Ints, values: NDArray[Any], size: int) -> Floats:
    return np.bincount(places, values, size).astype(np.float32)
