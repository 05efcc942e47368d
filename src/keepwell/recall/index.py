"""The index of one scope: vectors and term statistics, but no text."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepwell.db.index_feed import Entry, Standing
from keepwell.domain.embedding import Floats
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Role
from keepwell.inference.passages import split_passages
from keepwell.recall import cues, language
from keepwell.recall.postings import MOST_PASSAGES, Ints, Postings, hashed
from keepwell.recall.terms import index_terms

ROLE_CODES = {role: code for code, role in enumerate([None, *Role])}  # A record has no role.

ROW = np.dtype(
    [
        ("id", "S36"),
        ("live", "?"),
        ("role", "i1"),
        ("speaker", "i4"),
        ("session", "i4"),
        ("position", "i4"),
        ("said_at", "f8"),
        ("length", "f4"),
        ("first_passage", "i4"),
        ("passages", "i4"),
        ("has_question", "?"),
        ("ends_in_question", "?"),
        ("tells_time", "?"),
        ("tells_number", "?"),
        ("tells_rule", "?"),
        ("is_latin", "?"),
        ("addressed", "i8"),
    ]
)
PASSAGE = np.dtype([("row", "i4"), ("start", "i4"), ("end", "i4"), ("length", "f4")])

_BLOCK_PASSAGES = 4096
_BLOCK_POSTINGS = 1_000_000
_KNOWN_WORDS = 50_000
_SHARE_OF_CACHE = 0.75  # The rest is for its candidate set, and the scopes seen with it.
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,:] )[A-Z]\w*|\b\w*\d\w*")
TIME_HASHES, NUMBER_HASHES, _RULE_HASHES = (
    frozenset(hashed(terms)) for terms in (cues.TIME_TERMS, cues.NUMBER_TERMS, cues.RULE_TERMS)
)


def term_hashes(text: str) -> frozenset[int]:
    return frozenset(hashed(index_terms(text)))


@dataclass(frozen=True, slots=True)
class Wording:
    """The terms of a statement. Its `names` are capitalised, or `numbers`, such as 30 or Friday."""

    terms: frozenset[int]
    names: frozenset[int]
    numbers: frozenset[int]

    @classmethod
    def of(cls, text: str) -> "Wording":
        names = index_terms(" ".join(_NAME_OR_NUMBER.findall(text)))
        numbers = [name for name in names if name.isdigit() or name in cues.TIME_TERMS]
        return cls(*(frozenset(hashed(some)) for some in (index_terms(text), names, numbers)))


@dataclass(frozen=True, slots=True)
class IndexedRecord:
    """What the index holds of a record beyond its row."""

    standing: Standing
    wording: Wording
    earlier_wordings: tuple[tuple[Wording, float], ...]
    vector: Floats | None

    def holds_at(self, moment: float) -> bool:
        return self.standing.ends_at > moment and not self.standing.is_withdrawn


@dataclass(frozen=True, slots=True)
class _Vectors:
    passages: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.passages)

    def merged(self, other: "_Vectors") -> "_Vectors":
        passages = np.concatenate([self.passages, other.passages])
        return _Vectors(passages, np.concatenate([self.values, other.values]))


@dataclass(frozen=True, slots=True)
class ScopeIndex:
    """It never changes, so threads rank without a lock. `extended` gives the next one.

    A changed record gets a new row, and its old one stops being live.
    """

    generation: str
    changes: int = 0
    holds_vectors: bool = True
    has_records: bool = False  # In any stage, since a rejected one bars its turn.
    rows: NDArray[np.void] = field(default_factory=lambda: np.empty(0, ROW))
    passages: NDArray[np.void] = field(default_factory=lambda: np.empty(0, PASSAGE))
    postings: list[Postings] = field(default_factory=list)
    vectors: list[_Vectors] = field(default_factory=list)
    encoders: set[tuple[str, int]] = field(default_factory=set)  # Each with its width.
    sessions: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)
    statements: dict[str, IndexedRecord] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        return (
            sum(block.values.nbytes + block.passages.nbytes for block in self.vectors)
            + 10 * sum(map(len, self.postings))
            + self.rows.nbytes
            + self.passages.nbytes
            + 4000 * len(self.statements)
            + 150 * (len(self.sessions) + len(self.speakers) + 20)
        )

    def extended(self, entries: Iterable[Entry], changes: int, max_bytes: int) -> "ScopeIndex":
        """This index and `entries`. If too large for the cache, it holds no vectors."""
        growth = _Growth(self, max_bytes)
        for entry in entries:
            growth.add(entry)
        return replace(growth.sealed(), changes=changes)

    def similarities(self, query: Floats) -> Floats:
        """The cosine of each passage; NaN for one without a vector."""
        found = np.full(len(self.passages), np.nan, np.float32)
        for block in self.vectors:
            # Not `@`, whose threads spin on a busy machine and whose last bit depends on the row.
            found[block.passages] = np.vecdot(block.values, query)
        return found


class _Growth:
    """Adds entries to a copy of an index, a block at a time, so that memory stays bounded."""

    def __init__(self, index: ScopeIndex, max_bytes: int) -> None:
        copied = ("rows", "postings", "vectors", "encoders", "sessions", "speakers", "statements")
        self._index = replace(index, **{name: getattr(index, name).copy() for name in copied})
        self._max_bytes = max_bytes
        # Most words recur, so this saves most of the work. It is dropped with the words it holds.
        self._hashes_of = lru_cache(_KNOWN_WORDS)(lambda word: tuple(hashed(index_terms(word))))
        self._changed: list[str] = []
        self._old_rows = len(index.rows)
        self._start_block()

    def add(self, entry: Entry) -> None:
        if entry.standing and not self._index.has_records:
            self._index = replace(self._index, has_records=True)
        index = self._index
        if entry.standing and index.statements.pop(entry.id, None):
            self._changed.append(entry.id)
        if entry.encoder and entry.vectors:
            index.encoders.add((entry.encoder, len(entry.vectors[0])))
        if entry.standing:
            if not entry.standing.was_durable:
                return
            earlier = tuple((Wording.of(text), until) for text, until in entry.earlier_texts)
            vector = entry.vectors[0] if entry.vectors else None
            statement = IndexedRecord(entry.standing, Wording.of(entry.text), earlier, vector)
            index.statements[entry.id] = statement
        self._add_row(entry)
        if len(self._passages) >= _BLOCK_PASSAGES:
            self._end_block()

    def sealed(self) -> ScopeIndex:
        self._end_block()
        if self._changed:
            old = self._index.rows[: self._old_rows]
            old["live"] &= ~np.isin(old["id"], np.array(self._changed, "S36"))
        return self._index

    def _add_row(self, entry: Entry) -> None:
        index, text = self._index, entry.text
        row, first = len(index.rows) + len(self._rows), len(index.passages) + len(self._passages)
        spans = [(0, len(text))] if entry.standing else split_passages(text)
        terms_before, opening = len(self._hashes), set[int]()
        for start, end in spans:
            hashes = list(chain.from_iterable(map(self._hashes_of, text[start:end].split())))
            opening = opening or set(hashes)
            self._hashes.extend(hashes)
            self._passages.append((row, start, end, len(hashes)))
        if index.holds_vectors and len(index.encoders) == 1:
            self._vectors.update(enumerate(entry.vectors[: len(spans)], first))
        session, speaker = entry.session_id, entry.speaker
        self._rows.append(
            (
                entry.id,
                not (entry.standing and entry.standing.is_withdrawn),
                ROLE_CODES[entry.role],
                index.speakers.setdefault(speaker, len(index.speakers)) if speaker else -1,
                index.sessions.setdefault(session, len(index.sessions)) if session else -1,
                entry.position,
                entry.said_at,
                len(self._hashes) - terms_before,
                first,
                len(spans),
                "?" in text[-300:] or "？" in text[-300:],
                text[-20:].rstrip().endswith(("?", "？")),
                not opening.isdisjoint(TIME_HASHES),
                bool(opening & NUMBER_HASHES or cues.DIGIT.search(text, 0, spans[0][1])),
                not opening.isdisjoint(_RULE_HASHES),
                language.is_latin(text),
                next(iter(self._hashes_of(cues.addressed(text))), -1),
            )
        )

    def _start_block(self) -> None:
        self._rows: list[tuple[object, ...]] = []
        self._passages: list[tuple[int, int, int, int]] = []
        self._hashes = array("q")
        self._vectors: dict[int, Floats] = {}

    def _end_block(self) -> None:
        index = self._index
        if not self._rows:
            return
        if len(index.passages) + len(self._passages) > MOST_PASSAGES:
            raise InvalidInput("This scope has too many turns to rank. Delete old sessions.")
        lengths = [length for *_, length in self._passages]
        postings = Postings.of(self._hashes, lengths, len(index.passages))
        _stack(index.postings, postings, _BLOCK_POSTINGS)
        if self._vectors:
            values = np.stack(list(self._vectors.values()))
            _stack(index.vectors, _Vectors(np.array(list(self._vectors)), values), _BLOCK_PASSAGES)
        index = replace(
            index,
            rows=np.concatenate([index.rows, np.array(self._rows, ROW)]),
            passages=np.concatenate([index.passages, np.array(self._passages, PASSAGE)]),
        )
        if index.size > self._max_bytes * _SHARE_OF_CACHE:
            index = replace(index, vectors=[], holds_vectors=False)
        self._index = index
        self._start_block()


def _stack(blocks: list[Any], block: Postings | _Vectors, full: int) -> None:
    """Join small blocks of like size, so that there are few and an append copies little."""
    blocks.append(block)
    while len(blocks) > 1 and len(blocks[-2]) < min(full, 4 * len(blocks[-1]) + 1):
        blocks[-2:] = [blocks[-2].merged(blocks[-1])]
