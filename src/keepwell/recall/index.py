"""The index of one scope: vectors and term statistics, but no text."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from keepwell.db.index_feed import Entry
from keepwell.domain.embedding import Floats
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Role
from keepwell.recall.terms import terms

ROLE_CODES = {role: code for code, role in enumerate([None, *Role])}

# `previous` is the row of the turn before, or -1. A record has role 0 and a session to itself.
ROW = np.dtype(
    [
        ("live", "?"),
        ("role", "i1"),
        ("authority", "i1"),
        ("length", "f4"),
        ("previous", "i4"),
        ("session", "i4"),
    ]
)


class ScopeIndex:
    """Rows are only added. A changed record gets a new row, and its old one stops being live."""

    def __init__(self, generation: str, encoder: str) -> None:
        self.generation = generation
        self.changes = 0
        self.ids: list[str] = []
        self.rows = np.empty(0, ROW)
        self.sessions = 0
        self._encoder = encoder
        self._row_of: dict[str, int] = {}
        self._session_ends: dict[str, tuple[int, int]] = {}
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._vectors: Floats | None = None
        self._vector_rows = array("i")

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        vectors = 0 if self._vectors is None else self._vectors.nbytes
        return vectors + 8 * int(self.rows["length"].sum()) + 200 * len(self.ids)

    def add(self, entries: Iterable[Entry]) -> None:
        rows, vectors = [], []
        for entry in entries:
            if entry.encoder not in (None, self._encoder):
                raise InvalidInput(
                    f"This memory was encoded by {entry.encoder}, not {self._encoder}."
                    " Connect with that encoder."
                )
            if (outdated := self._row_of.pop(entry.id, None)) is not None:
                self.rows["live"][outdated] = False
            if entry.recallable:
                self._vector_rows.extend([len(self.ids)] * len(entry.vectors))
                vectors += entry.vectors
                rows.append(self._add_row(entry))
        self.rows = np.concatenate([self.rows, np.array(rows, ROW)])
        if vectors:
            earlier = [] if self._vectors is None else [self._vectors]
            self._vectors = np.vstack([*earlier, *vectors])

    def counts(self, term: str) -> Floats:
        """How often each live row holds `term`."""
        counts = np.zeros(len(self.ids), np.float32)
        if term in self._postings:
            rows, found = np.array(self._postings[term]).reshape(-1, 2).T
            counts[rows] = found * self.rows["live"][rows]
        return counts

    def similarities(self, query: Floats) -> Floats:
        """The cosine of each row's best passage; 0 for a row without vectors."""
        best = np.zeros(len(self.ids), np.float32)
        if self._vectors is not None:
            np.maximum.at(best, np.array(self._vector_rows), self._vectors @ query)
        return best

    def _add_row(self, entry: Entry) -> tuple[bool, int, int, int, int, int]:
        row = self._row_of[entry.id] = len(self.ids)
        self.ids.append(entry.id)
        counts = Counter(terms(entry.text))
        for term, count in counts.items():
            self._postings[term].extend((row, count))
        session, previous = self._session_ends.get(entry.session_id or "", (self.sessions, -1))
        self.sessions = max(self.sessions, session + 1)
        if entry.session_id:
            self._session_ends[entry.session_id] = (session, row)
        authority = entry.origin.authority if entry.origin else 0
        return True, ROLE_CODES[entry.role], authority, counts.total(), previous, session
