"""The index of one scope: vectors and term statistics, but no text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepwell.db.index_feed import Columns, RecordEntry, Standing
from keepwell.domain.embedding import Floats
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Role
from keepwell.inference.passages import PASSAGE_CHARS, split_passages
from keepwell.language import turns
from keepwell.language.scripts import is_latin
from keepwell.recall.postings import MOST_PASSAGES, Ints, Postings, Vocabulary, near
from keepwell.recall.wording import Wording, hashes_of

ROLE_CODES: dict[str | None, int] = {role: code for code, role in enumerate([None, *Role])}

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
        ("is_latin", "?"),
        ("has_code", "?"),
        ("addressed", "i8"),
    ]
)
PASSAGE = np.dtype([("row", "i4"), ("start", "i4"), ("end", "i4"), ("length", "f4")])

_BLOCK_PASSAGES = 4096
_BLOCK_POSTINGS = 1_000_000
_SHARE_OF_CACHE = 0.75  # The rest is for its candidates, and for the scopes that are seen with it.
_QUESTION_MARKS = ("?", "？")
_CHANGE_WORDS = hashes_of("recall.change_words")
_COPIED = (
    *("postings", "near_change", "vectors", "encoders"),
    *("sessions", "speakers", "statements", "changed_terms"),
)


@dataclass(frozen=True, slots=True)
class IndexedRecord:
    """What the index holds of a record beyond its row."""

    standing: Standing
    wording: Wording
    earlier_wordings: tuple[tuple[Wording, float], ...]
    vector: Floats | None
    metadata: frozenset[int]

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

    def only(self, kept: NDArray[np.bool_], numbers: Ints) -> "_Vectors":
        stays = kept[self.passages]
        values = self.values if stays.all() else self.values[stays]
        return _Vectors(numbers[self.passages[stays]], values)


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
    near_change: list[Postings] = field(default_factory=list)  # Terms beside a word of change.
    vectors: list[_Vectors] = field(default_factory=list)
    encoders: set[tuple[str, int]] = field(default_factory=set)  # Each with its width.
    sessions: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)
    statements: dict[str, IndexedRecord] = field(default_factory=dict)
    # What a passage says was changed. That is slow to work out, so searches add it as they go.
    changed_terms: dict[int, frozenset[int]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        return (
            sum(block.values.nbytes + block.passages.nbytes for block in self.vectors)
            + 10 * sum(map(len, self.postings + self.near_change))
            + self.rows.nbytes
            + self.passages.nbytes
            + 4000 * len(self.statements)
            + 150 * (len(self.sessions) + len(self.speakers) + 20)
        )

    def extended(
        self, entries: Iterable[Columns | RecordEntry], changes: int, max_bytes: int
    ) -> "ScopeIndex":
        """This index and `entries`. If too large for the cache, it holds no vectors."""
        growth = _Growth(self, max_bytes)
        for entry in entries:
            if isinstance(entry, Columns):
                growth.add(entry)
            else:
                growth.add_record(entry)
        return replace(growth.sealed(), changes=changes)

    def vector_of(self, passage: int) -> Floats | None:
        for block in self.vectors:
            at = block.passages.searchsorted(passage)
            if at < len(block) and block.passages[at] == passage:
                return np.asarray(block.values[at])
        return None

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
        self._index = replace(index, **{name: getattr(index, name).copy() for name in _COPIED})
        self._max_bytes = max_bytes
        self._vocabulary = Vocabulary()
        self._rows, self._passages = [index.rows], [index.passages]
        self._records: list[RecordEntry] = []
        self._changed: list[str] = []

    def add_record(self, entry: RecordEntry) -> None:
        index = self._index = replace(self._index, has_records=True)
        if index.statements.pop(entry.id, None):
            self._changed.append(entry.id)
        if entry.standing.was_durable:
            earlier = tuple((Wording.of(text), until) for text, until in entry.earlier_texts)
            wording, metadata = Wording.of(entry.text), metadata_hashes(entry.metadata)
            indexed = IndexedRecord(entry.standing, wording, earlier, entry.vector, metadata)
            index.statements[entry.id] = indexed
            self._records.append(entry)

    def add(self, columns: Columns) -> None:
        index, first = self._index, sum(map(len, self._passages))
        passages, texts = _cut(columns)
        if first + len(passages) > MOST_PASSAGES:
            raise InvalidInput("This scope has too many turns to rank. Delete old sessions.")
        hashes, lengths = self._vocabulary.hashes(texts)
        passages["length"] = lengths
        _stack(index.postings, Postings.of(hashes, lengths, first), _BLOCK_POSTINGS)
        beside = near(_CHANGE_WORDS, hashes, lengths)
        _stack(index.near_change, Postings.of(*beside, first), _BLOCK_POSTINGS)
        rows = self._as_rows(columns)
        rows["passages"] = np.bincount(passages["row"])
        rows["length"] = np.bincount(passages["row"], passages["length"])
        rows["first_passage"] = first + rows["passages"].cumsum() - rows["passages"]
        passages["row"] += sum(map(len, self._rows))
        self._rows.append(rows)
        self._passages.append(passages)
        self._add_vectors(columns, rows)

    def sealed(self) -> ScopeIndex:
        for _, alike in groupby(sorted(self._records, key=_shape), _shape):
            while block := list(islice(alike, _BLOCK_PASSAGES)):
                self.add(_record_columns(block))
                self._rows[-1]["live"] = [not entry.standing.is_withdrawn for entry in block]
        rows = joined(self._rows)
        if self._changed:
            old = rows[: len(self._index.rows)]
            old["live"] &= ~np.isin(old["id"], np.array(self._changed, "S36"))
        return replace(self._index, rows=rows, passages=joined(self._passages))

    def _as_rows(self, columns: Columns) -> NDArray[np.void]:
        texts, rows = columns.texts, np.empty(len(columns.ids), ROW)
        rows["id"], rows["live"] = columns.ids, True
        rows["position"], rows["said_at"] = columns.positions, columns.said_at
        rows["role"] = [ROLE_CODES[role] for role in columns.roles]
        rows["speaker"] = _numbered(columns.speakers, self._index.speakers)
        rows["session"] = _numbered(columns.sessions, self._index.sessions)
        rows["has_question"] = ["?" in text[-300:] or "？" in text[-300:] for text in texts]
        rows["ends_in_question"] = [text.rstrip().endswith(_QUESTION_MARKS) for text in texts]
        rows["is_latin"] = list(map(is_latin, texts))
        rows["has_code"] = ["`" in text for text in texts]
        rows["addressed"] = self._vocabulary.first_hashes(map(turns.addressed, texts))
        return rows

    def _add_vectors(self, columns: Columns, rows: NDArray[np.void]) -> None:
        index, counts = self._index, np.array(columns.vector_counts, np.intp)
        if columns.encoder and len(columns.vectors):
            index.encoders.add((columns.encoder, columns.vectors.shape[1]))
            if index.holds_vectors and len(index.encoders) == 1:
                nth = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
                block = _Vectors(rows["first_passage"].repeat(counts) + nth, columns.vectors)
                if not (is_known := nth < rows["passages"].repeat(counts)).all():
                    block = _Vectors(block.passages[is_known], block.values[is_known])
                _stack(index.vectors, block, _BLOCK_PASSAGES)
        added = sum(part.nbytes for part in self._rows[1:] + self._passages[1:])
        if index.size + added > self._max_bytes * _SHARE_OF_CACHE:
            self._index = replace(index, vectors=[], holds_vectors=False)


def metadata_hashes(metadata: dict[str, Any]) -> frozenset[int]:
    """Equal for equal entries. Of a list or an object only the key counts."""
    pairs = metadata.items()
    return frozenset(hash(pair[0] if isinstance(pair[1], list | dict) else pair) for pair in pairs)


def joined(parts: Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    """A copy of `parts` as one array. Copying bytes is far quicker than copying fields."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def _cut(columns: Columns) -> tuple[NDArray[np.void], list[str]]:
    """The passages, without their lengths, and the text of each. A record is one passage."""
    rows, starts, texts = [], [], []
    for row, (text, role) in enumerate(zip(columns.texts, columns.roles, strict=True)):
        is_long = role and len(text) > PASSAGE_CHARS
        for start, end in split_passages(text) if is_long else ((0, len(text)),):
            rows.append(row)
            starts.append(start)
            texts.append(text[start:end])
    passages = np.zeros(len(rows), PASSAGE)
    passages["row"], passages["start"] = rows, starts
    passages["end"] = passages["start"] + list(map(len, texts))
    return passages, texts


def _numbered(names: Sequence[str | None], numbers: dict[str, int]) -> list[int]:
    return [numbers.setdefault(name, len(numbers)) if name else -1 for name in names]


def _shape(entry: RecordEntry) -> tuple[str, int]:
    return entry.encoder or "", 0 if entry.vector is None else len(entry.vector)


def _record_columns(entries: list[RecordEntry]) -> Columns:
    nothing = [None] * len(entries)
    return Columns(
        ids=[entry.id for entry in entries],
        texts=[entry.text for entry in entries],
        said_at=[entry.standing.valid_from for entry in entries],
        roles=nothing,
        sessions=nothing,
        positions=[0] * len(entries),
        speakers=nothing,
        encoder=entries[0].encoder,
        vector_counts=[entry.vector is not None for entry in entries],
        vectors=np.array([e.vector for e in entries if e.vector is not None], np.float32),
    )


def _stack(blocks: list[Any], block: Postings | _Vectors, full: int) -> None:
    """Join small blocks of like size, so that there are few and an append copies little."""
    blocks.append(block)
    while len(blocks) > 1 and len(blocks[-2]) < min(full, 4 * len(blocks[-1]) + 1):
        blocks[-2:] = [blocks[-2].merged(blocks[-1])]
