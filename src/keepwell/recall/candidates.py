"""The rows of all the scopes that a handle sees, in the order in which they were said.

Every statistic is taken over these rows and no others. The order depends only on what is stored,
so a cached index ranks as a fresh one does.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.embedding import Floats
from keepwell.domain.forking import cached_property
from keepwell.domain.text import Span
from keepwell.domain.turn import Role
from keepwell.language.turns import name_forms
from keepwell.recall.index import ROLE_CODES, IndexedRecord, ScopeIndex, joined
from keepwell.recall.postings import Ints, Postings
from keepwell.recall.replaced import Replacements
from keepwell.recall.withdrawn import Withdrawals

# Where turns average this many terms, each stands half on its own and half on its neighbours.
_SELF_CONTAINED_TERMS = 40
_MOST_YEARS = 10
_TYPICAL_PASSAGES = 30  # Counted in, since among a few passages no term looks rare.


class CandidateSet:
    """Columns with a value for each turn, then each record. Row `size` stands for no row."""

    def __init__(self, indexes: Sequence[ScopeIndex]) -> None:
        self._indexes = indexes
        rows, passages, self.speakers, self._session_names = _renumbered(indexes)
        order, self.session = _in_order(rows, self._session_names)
        self.rows = {name: rows[name][order] for name in rows.dtype.names or ()}
        self.size = size = len(order)
        self.is_record = self.has_role(None)
        self.turns = size - int(self.is_record.sum())
        place = np.full(len(rows), size)
        place[order] = np.arange(size)
        self.passages = passages
        self.row_of_passage: Ints = place[passages["row"]]
        self.statements: dict[str, IndexedRecord] = {}
        for index in indexes:
            self.statements |= index.statements
        self.record_rows = {self.id_of(row): row for row in range(self.turns, size)}

        self.near = {step: self._neighbours(step) for step in (-2, -1, 1, 2)}
        self.window = np.stack([np.arange(size), *self.near.values()], axis=1)
        self.session_starts = np.flatnonzero(np.diff(self.session, prepend=-1))
        self.new_terms = self._count_new_terms()
        self._holders: dict[frozenset[int], NDArray[np.bool_]] = {}

        length = self.rows["length"]
        self.window_length = np.append(length, 0)[self.window].sum(axis=1)
        around = (length + self.beside(length, -1) + self.beside(length, 1)) / 3
        self.brevity: Floats = 1 / (1 + around / np.float32(_SELF_CONTAINED_TERMS))
        live = passages["length"][self.row_of_passage < size]
        self.passage_length = passages["length"] / max(float(live.mean()) if size else 1, 1)

    @property
    def bytes(self) -> int:
        """Roughly what it holds, with the priors."""
        return 250 * self.size + 32 * len(self.passages) + 200 * len(self.statements)

    def id_of(self, row: int) -> str:
        return str(self.rows["id"][row].decode())

    def span_of(self, passage: int) -> Span:
        _, start, end, _ = self.passages.item(passage)
        return start, end

    def has_role(self, role: Role | None) -> np.ndarray:
        return np.asarray(self.rows["role"] == ROLE_CODES[role])

    def in_session(self, name: str | None) -> NDArray[np.bool_]:
        numbers = [number for number, its in enumerate(self._session_names) if its == name]
        return np.isin(self.rows["session"], numbers)

    def beside(self, values: Floats, step: int) -> Floats:
        """For each row, the value of the turn `step` further on in its session, or 0."""
        padded: Floats = np.concatenate([values, np.zeros(1, values.dtype)])
        return padded[self.near[step]]

    def occurrences(
        self, hashes: Collection[int], *, near_change: bool = False
    ) -> tuple[Ints, Ints, NDArray[np.void]]:
        """For each live passage with one of `hashes`: which of them, the passage, and the `USE`."""
        wanted, found = np.fromiter(hashes, np.int64), []
        for first, postings in self._postings(near_change):
            term, passage, uses = postings.find(wanted)
            found.append((term, passage + first, uses))
        term, passage, uses = (np.concatenate(column) for column in zip(*found, strict=True))
        kept = self.row_of_passage[passage] < self.size
        return term[kept], passage[kept], uses[kept]

    def rarity(self, hashes: Collection[int]) -> NDArray[np.float64]:
        """From nearly 0 for a term that every passage holds to 1 for one that few do."""
        wanted = np.fromiter(hashes, np.int64)
        holders = sum(block.bounds(wanted)[1] for _, block in self._postings())
        among = len(self.passages) + _TYPICAL_PASSAGES
        return np.asarray(np.log(among / np.maximum(holders, 1)) / np.log(among))

    def holding(self, word_list: frozenset[int]) -> NDArray[np.bool_]:
        """The rows that have any term of a word list."""
        if word_list not in self._holders:
            rows = self.row_of_passage[self.occurrences(word_list)[1]]
            self._holders[word_list] = np.bincount(rows, minlength=self.size) > 0
        return self._holders[word_list]

    def vector_of(self, passage: int) -> Floats | None:
        index, own = self.place_of(passage)
        return index.vector_of(own)

    def place_of(self, passage: int) -> tuple[ScopeIndex, int]:
        """The index that holds a passage, and its number there."""
        for index in self._indexes:
            if passage < len(index.passages):
                break
            passage -= len(index.passages)
        return index, passage

    def count_unencoded(self, cosines: Floats) -> int:
        """How many rows lack a vector, apart from tool output, which never has one."""
        is_unknown = np.isnan(cosines[self.rows["first_passage"]])
        return int(np.count_nonzero(is_unknown & ~self.has_role(Role.TOOL)))

    def best_of_passages(self, values: Floats) -> Floats:
        """For each row, the highest value among its passages that is not NaN."""
        best: Floats = values[self.rows["first_passage"]]
        rows, passages, starts = self._long_rows
        if len(rows):
            best[rows] = np.fmax.reduceat(values[passages], starts)
        return best

    def overall(self, cosines: Floats) -> Floats:
        """For each row, halfway between its first passage's cosine and the mean of those known."""
        found: Floats = cosines[self.rows["first_passage"]]
        rows, passages, starts = self._long_rows
        if len(rows):
            known = np.add.reduceat(~np.isnan(cosines[passages]), starts, dtype=np.float32)
            sums = np.add.reduceat(np.nan_to_num(cosines[passages]), starts)
            found[rows] = (found[rows] + sums / known.clip(min=1)) / 2
        return found

    @cached_property
    def priors(self) -> dict[str, Floats]:
        """Room for the signals that no query changes."""
        return {}

    @cached_property
    def in_coding_session(self) -> NDArray[np.bool_]:
        """The turns of the conversations in which an assistant quotes code."""
        quotes_code = self.rows["has_code"] & self.has_role(Role.ASSISTANT)
        return np.asarray(np.logical_or.reduceat(quotes_code, self.session_starts)[self.session])

    @cached_property
    def record_authority(self) -> Ints:
        return np.array([self.statements[id].standing.authority for id in self.record_rows], int)

    @cached_property
    def replacements(self) -> Replacements:
        return Replacements(self.statements)

    @cached_property
    def withdrawals(self) -> Withdrawals:
        return Withdrawals(self.statements.values())

    @cached_property
    def years(self) -> list[int]:
        """The latest years in which something was said."""
        if not self.size:
            return []
        moments = self.rows["said_at"].clip(0, 2**36)
        first, last = (datetime.fromtimestamp(at, UTC).year for at in np.quantile(moments, [0, 1]))
        return list(range(first, last + 1))[-_MOST_YEARS:]

    @cached_property
    def speaker_pattern(self) -> re.Pattern[str] | None:
        """Matches a speaker's name, or the first word of it after any title."""
        names = sorted(self.speakers_by_name, key=lambda name: (-len(name), name))
        either = "|".join(map(re.escape, names))
        return re.compile(rf"(?<![\w/.-])({either})(?:['’]s)?(?![\w/-])", re.I) if names else None

    @cached_property
    def speakers_by_name(self) -> dict[str, list[int]]:
        named: dict[str, list[int]] = {}
        for name, code in self.speakers.items():
            for form in name_forms(name):
                if len(form) > 1 and Role.named(form) is Role.OTHER:
                    named.setdefault(form, []).append(code)
        return named

    @cached_property
    def _long_rows(self) -> tuple[Ints, Ints, Ints]:
        rows = np.flatnonzero(self.rows["passages"] > 1)
        counts = self.rows["passages"][rows]
        starts = counts.cumsum() - counts
        offsets = (self.rows["first_passage"][rows] - starts).repeat(counts)
        return rows, np.arange(counts.sum()) + offsets, starts

    def _postings(self, near_change: bool = False) -> Iterator[tuple[int, Postings]]:
        """Each block, after the number by which its passages have been shifted."""
        first = 0
        for index in self._indexes:
            blocks = index.near_change if near_change else index.postings
            yield from ((first, block) for block in blocks)
            first += len(index.passages)

    def _count_new_terms(self) -> Ints:
        """For each row, how many of its terms no earlier row has."""
        found = [(np.empty(0, np.int64), np.empty(0, np.intp))]
        found += [block.lowest(self.row_of_passage[first:]) for first, block in self._postings()]
        hashes, rows = (np.concatenate(column) for column in zip(*found, strict=True))
        order = hashes.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(hashes[order], prepend=-1))
        earliest = np.minimum.reduceat(rows[order], starts)
        return np.bincount(earliest, minlength=self.size + 1)[: self.size]

    def _neighbours(self, step: int) -> Ints:
        other = np.arange(self.size) + step
        within = other.clip(0, max(self.size - 1, 0))
        is_near = (other == within) & (self.session[within] == self.session)
        return np.where(is_near, other, self.size)


def _renumbered(
    indexes: Sequence[ScopeIndex],
) -> tuple[np.ndarray, np.ndarray, dict[str, int], list[str]]:
    """The indexes' rows and passages, numbered as one."""
    rows = joined([index.rows for index in indexes])
    passages = joined([index.passages for index in indexes])
    speakers: dict[str, int] = {}
    sessions: list[str] = []
    first_row = first_passage = 0
    for index in indexes:
        own = rows[first_row : first_row + len(index.rows)]
        codes = [speakers.setdefault(name, len(speakers)) for name in index.speakers]
        own["speaker"] = np.array([*codes, -1])[own["speaker"]]
        own["session"][own["session"] >= 0] += len(sessions)
        own["first_passage"] += first_passage
        passages["row"][first_passage : first_passage + len(index.passages)] += first_row
        sessions += index.sessions
        first_row += len(index.rows)
        first_passage += len(index.passages)
    return rows, passages, speakers, sessions


def _in_order(rows: np.ndarray, session_names: list[str]) -> tuple[Ints, Ints]:
    """The live rows by session and position, and their sessions. A record has one to itself."""
    turns = np.flatnonzero(rows["session"] >= 0)
    sessions = rows["session"][turns]
    began = np.full(len(session_names), np.inf)
    np.minimum.at(began, sessions, rows["said_at"][turns])
    rank = np.lexsort([np.array(session_names, str), began]).argsort()[sessions]
    by_time = (rank << 32 | rows["position"][turns]).argsort(kind="stable")
    records = np.flatnonzero((rows["session"] < 0) & rows["live"])
    records = records[np.lexsort([rows["id"][records], rows["said_at"][records]])]
    own = np.arange(len(records)) + len(session_names)
    return np.concatenate([turns[by_time], records]), np.concatenate([rank[by_time], own])
