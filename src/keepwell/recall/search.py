"""From a query to hits. The index only nominates; the database has the last word on each."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from keepwell.db import read_back
from keepwell.db.database import Database
from keepwell.db.read_back import Nominees, ReadBack
from keepwell.db.transaction import Access, Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.domain.hit import Hit
from keepwell.recall.cache import IndexCache, View
from keepwell.recall.nominees import NomineeReader
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.query import Found, Query
from keepwell.recall.ranker import rank
from keepwell.recall.relevance import beyond_english
from keepwell.recall.selection import Selection

__all__ = ["Query", "Search", "search"]


class _GuessedWrongError(Exception):
    """The scopes have changed since the index that nominated was made."""


def search(tx: Transaction, cache: IndexCache, query: Query) -> list[Hit]:
    """The best hits, best first."""
    return Search(cache, tx.access).within(tx, query).hits


class Search:
    """One handle's search. However often it has to rank, it encodes a query once."""

    def __init__(self, cache: IndexCache, access: Access) -> None:
        self._cache = cache
        self._access = access
        self._vectors: dict[str, Floats | Unavailable] = {}

    def prepare(self, text: str) -> None:
        """Encode `text` now, so that no transaction is open while a model loads or answers."""
        view = self._cache.last_seen_by(self._access)
        wanted = ParsedQuery.of(text, view.candidates if view else None)
        if wanted.has_subject:
            self._vector(wanted.topic)

    def within(self, tx: Transaction, query: Query) -> Found:
        view = self._cache.visible_to(tx)
        return self._find(view, query, partial(read_back.within, tx), tx)

    def on_cached(self, database: Database, query: Query) -> Found | None:
        """Rank on what the handle saw last, then check that and read back in one round trip.

        None if there is no such view or it is out of date.
        """
        view = self._cache.last_seen_by(self._access)
        if not (view and view.candidates and all(i.holds_vectors for i in view.indexes.values())):
            return None
        readings = []

        def read(nominees: Nominees) -> ReadBack:
            if (reading := read_back.alone(database, self._access, view.scopes, nominees)) is None:
                raise _GuessedWrongError
            readings.append(reading)
            return reading

        # An encoder that does not fit may be no less out of date, so that is not raised from here.
        with suppress(_GuessedWrongError, InvalidInput):
            found = self._find(view, query, read, None)
            if readings:
                return found
        return None

    def _find(
        self, view: View, query: Query, read: Callable[[Nominees], ReadBack], tx: Transaction | None
    ) -> Found:
        found, candidates = Found(view.scopes), view.candidates
        wanted = ParsedQuery.of(query.text, candidates)
        if candidates is None or (query.unasked and not wanted.has_subject):
            return found
        vector = self._vector(wanted.topic) if query.vector is None else query.vector
        if isinstance(vector, Unavailable):
            found.notices.append(f"Recall is lexical, by words alone. {vector}")
            cosines = np.full(len(candidates.passages), np.nan, np.float32)
        else:
            cosines = self._cache.meanings.cosines(view.indexes, vector, tx)
            if unencoded := candidates.count_unencoded(cosines):
                found.notices.append(
                    f"{unencoded} turns or records have no vector, and are found by their words"
                    " alone. `keepwell reindex` adds their meaning."
                )
            if query.unasked and self._cache.meanings.is_default:
                cosines[beyond_english(candidates, wanted)] = np.nan
        ranking = rank(candidates, wanted, cosines, query.now(), self._cache.meanings.rescaled)
        reader = NomineeReader(candidates, view, self._access, query.as_of, read)
        found.hits, found.left_out = Selection(ranking, query, reader).choose()
        if isinstance(vector, Unavailable):
            found.hits = [_as_lexical(hit) for hit in found.hits]
        return found

    def _vector(self, text: str) -> Floats | Unavailable:
        if text not in self._vectors:
            try:
                self._vectors[text] = self._cache.meanings.encoder.encode_query(text)
            except Unavailable as error:
                self._vectors[text] = error
        return self._vectors[text]


def _as_lexical(hit: Hit) -> Hit:
    """`hit` with the share that words earned in place of meaning named as such."""
    why = dict(hit.why)
    why["lexical_only"] = why.pop("meaning", 0.0)
    return replace(hit, why=why)
