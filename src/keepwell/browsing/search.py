"""A person's search over every layer. Filters apply before anything is cut, so counts are true."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial

import numpy as np

from keepwell.admin import mentions
from keepwell.browsing.ranking import Nominations, Rows
from keepwell.db import blocks, matching
from keepwell.db.transaction import Transaction
from keepwell.domain.browsing import Criteria, Matches, Window, window_start
from keepwell.recall.cache import IndexCache

CLOSEST = 20  # Of each layer. Meaning has no edge, so the rest is not called a match.

_LAYERS = ("pin", "block", "record", "summary", "turn")
_NOMINEES = 500


class _Fit(IntEnum):
    EXACT = 0
    WORDS = 1
    MEANING = 2


@dataclass(frozen=True, slots=True)
class _Group:
    """Matches of one sort. Only those on the page are fetched: `ids` takes a start and a size."""

    fit: _Fit
    layer: str
    size: int
    ids: Callable[[int, int], Sequence[str]]


class Finder:
    """The phrase itself comes first, then all of its words, then what is close in meaning."""

    def __init__(self, tx: Transaction, cache: IndexCache, criteria: Criteria) -> None:
        self._tx, self._criteria, self._ended = tx, criteria, 0
        self._ranked: Nominations | None = None
        if criteria.words and (view := cache.visible_to(tx)).candidates:
            self._ranked = Nominations(tx, cache, view, view.candidates, criteria)
        groups = list(self._matching_records() if criteria.words else self._all_records())
        if not criteria.is_for_records:
            groups += [*self._blocks(), *self._turns()]
        self._counts: Counter[str] = Counter()
        for group in groups:
            self._counts[group.layer] += group.size
        self._groups = sorted(
            (group for group in groups if group.size and criteria.layer in ("", group.layer)),
            key=lambda group: (group.fit, _LAYERS.index(group.layer)),
        )

    def page(self, page: int, size: int) -> Matches:
        total = sum(group.size for group in self._groups)
        start = window_start(total, page, size)
        fits = dict(_slice(self._groups, start, size))
        found = mentions.by_id(self._tx, list(fits))
        return Matches(
            found=Window([found[id] for id in fits if id in found], start, total),
            loose=frozenset(id for id, fit in fits.items() if fit is _Fit.MEANING),
            counts=self._counts,
            records=sum(group.size for group in self._records_with_words()),
            ended=self._ended,
            notices=self._ranked.notices if self._ranked else (),
        )

    def record_ids(self, most: int) -> Window[str]:
        """The records that have all the words. Nothing is done in bulk to the merely similar."""
        groups = self._records_with_words()
        return Window([id for id, _ in _slice(groups, 0, most)], 0, sum(g.size for g in groups))

    def _records_with_words(self) -> list[_Group]:
        return [g for g in self._groups if g.layer in ("pin", "record") and g.fit < _Fit.MEANING]

    def _all_records(self) -> Iterator[_Group]:
        for row in matching.count_records(self._tx, self._criteria):
            if row["is_wanted"]:
                latest = partial(matching.latest_records, self._tx, self._criteria, row["layer"])
                yield _Group(_Fit.EXACT, row["layer"], row["size"], latest)
            else:
                self._note_ended(row["layer"], row["size"])

    def _matching_records(self) -> Iterator[_Group]:
        ranked = self._ranked
        stemmed = ranked.ids(ranked.with_words("record")) if ranked else []
        # The index does not know the filters on records, so under one it has to name them all.
        most = 2**31 if self._criteria.is_for_records or self._criteria.agent else _NOMINEES
        close = ranked.ids(ranked.closest("record", most)) if ranked else []
        found: defaultdict[tuple[_Fit, str], list[str]] = defaultdict(list)
        for row in matching.records_matching(self._tx, self._criteria, stemmed, close):
            fit = (
                _Fit.EXACT if row["is_exact"] else _Fit.WORDS if row["has_words"] else _Fit.MEANING
            )
            if row["is_wanted"]:
                found[fit, row["layer"]] += row["ids"]
            elif fit is not _Fit.MEANING:
                self._note_ended(row["layer"], len(row["ids"]))
        for (fit, layer), ids in found.items():
            best = ranked.ranked(ids) if ranked else ids
            yield _listed(fit, layer, best[:CLOSEST] if fit is _Fit.MEANING else best)

    def _note_ended(self, layer: str, size: int) -> None:
        if not self._criteria.state and self._criteria.layer in ("", layer):
            self._ended += size

    def _blocks(self) -> Iterator[_Group]:
        phrase = self._criteria.words.lower()
        for block in blocks.visible(self._tx):
            text = f"{block.label}\n{block.value}".lower()
            if self._criteria.admits(block.scope) and all(word in text for word in phrase.split()):
                yield _listed(_Fit.EXACT if phrase in text else _Fit.WORDS, "block", [block.id])

    def _turns(self) -> Iterator[_Group]:
        tx, criteria, ranked = self._tx, self._criteria, self._ranked
        if not (ranked and ranked.has_terms):  # The index leaves out words such as "to be".
            for layer, size in matching.count_turns(tx, criteria).items():
                latest = partial(matching.latest_turns, tx, criteria, layer)
                yield _Group(_Fit.EXACT, layer, size, latest)
            return
        for layer in ("summary", "turn"):
            rows = self._with_agent(ranked, ranked.with_words(layer))
            best = ranked.ids(rows[:_NOMINEES])
            exact = matching.turns_among(tx, criteria, best) if best else set()
            yield _listed(_Fit.EXACT, layer, [id for id in best if id in exact])
            rest = np.delete(rows, [at for at, id in enumerate(best) if id in exact])
            yield _Group(_Fit.WORDS, layer, len(rest), partial(_ids_of, ranked, rest))
            close = ranked.closest(layer, _NOMINEES if criteria.agent else CLOSEST)
            yield _listed(
                _Fit.MEANING, layer, ranked.ids(self._with_agent(ranked, close)[:CLOSEST])
            )

    def _with_agent(self, ranked: Nominations, rows: Rows) -> Rows:
        if not (self._criteria.agent and len(rows)):
            return rows
        ids = ranked.ids(rows)
        theirs = matching.turns_among(self._tx, replace(self._criteria, words=""), ids)
        return rows[[id in theirs for id in ids]]


def _listed(fit: _Fit, layer: str, ids: Sequence[str]) -> _Group:
    return _Group(fit, layer, len(ids), lambda start, size: ids[start : start + size])


def _ids_of(ranked: Nominations, rows: Rows, start: int, size: int) -> list[str]:
    return ranked.ids(rows[start : start + size])


def _slice(groups: Sequence[_Group], start: int, size: int) -> Iterator[tuple[str, _Fit]]:
    for group in groups:
        if size > 0 and start < group.size:
            yield from ((id, group.fit) for id in group.ids(start, size))
            size -= group.size - start
        start = max(start - group.size, 0)
