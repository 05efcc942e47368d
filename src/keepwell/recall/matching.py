"""How well each row matches a query, by its words and by its meaning."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.embedding import Floats
from keepwell.language.terms import index_terms
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.postings import Ints, hashed

_K1, _B = 0.6, 0.5  # Lower than for documents: in talk, repeating a word says little.
_GRAMMAR_WEIGHT = 0.05
_PHRASE_GAP = 3
_MOST_TERMS = 24
_YEAR_OR_AMOUNT = re.compile(r"(?:19|20)\d\d|\d+00[a-z]{0,3}|\d{1,3}[a-z]{1,3}")


@dataclass(frozen=True, slots=True)
class WordMatch:
    """BM25, and for each row the share of the query's weight in terms that it holds itself
    (`coverage`), or only through the two turns before it. `phrases` counts the terms that closely
    follow another, and `speaks_of` is 1 for a row that speaks of someone whom the query names."""

    passage: Floats
    row: Floats
    window: Floats
    phrases: Floats
    coverage: Floats
    carried_over: Floats
    exact: Floats
    speaks_of: Floats


def match_words(candidates: CandidateSet, wanted: ParsedQuery) -> WordMatch:
    size, terms = candidates.size, wanted.terms
    term, passage, uses = _occurrences(candidates, terms)
    row, count = candidates.row_of_passage[passage], uses["count"].astype(np.float32)
    pairs, pair_of = np.unique(term * size + row, return_inverse=True)
    pair_term, pair_row = np.divmod(pairs, size)
    pair_count = np.bincount(pair_of, count)
    weight = _rarity(np.bincount(pair_term, minlength=len(terms)), size)
    weight[[term in wanted.grammar for term in terms]] *= _GRAMMAR_WEIGHT

    in_passage = weight[term] * _saturated(count, candidates.passage_length[passage])
    by_passage = _sums(passage, in_passage, len(candidates.passages))
    share = weight[pair_term] / (weight.sum() or 1)
    is_first = np.diff(pair_term, prepend=-1) > 0
    is_exact = np.array([term[0] == "=" or _is_code(term) for term in terms], bool)
    # One rare identifier still counts for half among the many of a pasted traceback.
    identifiers = min(weight[is_exact].sum(), 2 * _rarity(np.ones(1, np.intp), size).item())
    exact = (is_exact * weight / (identifiers or 1))[pair_term]
    # Numbered anew, so that the tables below have no line for a term that no row holds.
    line, held = is_first.cumsum() - 1, weight[pair_term[is_first]]
    return WordMatch(
        passage=by_passage,
        row=candidates.best_of_passages(by_passage),
        window=_in_windows(candidates, line, pair_row, pair_count, held),
        phrases=candidates.best_of_passages(
            _phrases(passage, uses["place"], len(candidates.passages))
        ),
        coverage=_sums(pair_row, share, size),
        carried_over=_carried_over(candidates, pairs, pair_row, share),
        exact=_sums(pair_row, exact, size).clip(max=1),
        speaks_of=_speaking_of(candidates, wanted.names),
    )


def match_meaning(candidates: CandidateSet, words: WordMatch, cosines: Floats) -> Floats:
    """Each row's best cosine; NaN if it has no vector, or none of the passage that matches."""
    similarity, is_unknown = candidates.best_of_passages(cosines), np.isnan(cosines)
    if is_unknown.any():
        encoded_match = candidates.best_of_passages(words.passage * ~is_unknown)
        similarity[encoded_match < words.row / 2] = np.nan
    return similarity


def _is_code(term: str) -> bool:
    """Whether it is a ticket's number or a hash, and not 2026, 5000 or 250ms."""
    return len(term) >= 4 and any(map(str.isdigit, term)) and not _YEAR_OR_AMOUNT.fullmatch(term)


def _occurrences(candidates: CandidateSet, terms: list[str]) -> tuple[Ints, Ints, NDArray[Any]]:
    """Where the terms occur. Of very many, as in a paste, only the rarest count."""
    term, passage, uses = candidates.occurrences(hashed(terms))
    if len(terms) <= _MOST_TERMS:
        return term, passage, uses
    holders = np.bincount(term, minlength=len(terms))
    rarest_first = np.where(holders, holders, np.inf).argsort(kind="stable")
    kept = rarest_first.argsort()[term] < _MOST_TERMS
    return term[kept], passage[kept], uses[kept]


def _speaking_of(candidates: CandidateSet, names: list[str]) -> Floats:
    found = np.zeros(candidates.size, np.float32)
    if terms := sorted({term for name in names for term in index_terms(name)[:1]}):
        term, passage, _ = _occurrences(candidates, terms)
        row = candidates.row_of_passage[passage]
        found[row[candidates.rows["addressed"][row] != np.array(hashed(terms))[term]]] = 1
    return found


def _in_windows(
    candidates: CandidateSet, line: Ints, row: Ints, count: NDArray[Any], weight: NDArray[Any]
) -> Floats:
    width, windows = candidates.size + 1, candidates.window[row]
    cells = (line[:, None] * width + windows).ravel()
    table = _sums(cells, count.repeat(windows.shape[1]), len(weight) * width).reshape(-1, width)
    lengths = candidates.window_length / max(float(candidates.window_length.mean()), 1)
    saturated = _saturated(table[:, :-1], lengths.astype(np.float32))
    scores: Floats = np.einsum("t,tr->r", weight.astype(np.float32), saturated)
    return scores


def _phrases(passage: Ints, place: NDArray[np.uint8], passages: int) -> Floats:
    in_order = np.sort(passage << 16 | place)
    following = in_order[1:][np.diff(in_order) <= _PHRASE_GAP]
    return np.bincount(following >> 16, minlength=passages).astype(np.float32)


def _carried_over(candidates: CandidateSet, pairs: Ints, row: Ints, share: NDArray[Any]) -> Floats:
    """Each term goes on to the next two turns, or until one says it again."""
    until_next = np.diff(pairs, append=np.iinfo(np.intp).max)
    carried = np.zeros(candidates.size + 1, np.float32)
    for step in (1, 2):
        carried += _sums(
            candidates.near[step][row], share * (until_next > step), candidates.size + 1
        )
    return carried[:-1]


def _rarity(holders: Ints, among: int) -> NDArray[Any]:
    return np.log1p((among - holders + 0.5) / (holders + 0.5))


def _saturated(count: NDArray[Any], relative_length: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(count / (count + _K1 * (1 - _B + _B * relative_length)))


def _sums(places: Ints, values: NDArray[Any], size: int) -> Floats:
    return np.bincount(places, values, size).astype(np.float32)
