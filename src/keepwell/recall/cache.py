"""The cache of indexes: loaded through row-level security, and checked before each use."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from keepwell.db import index_feed
from keepwell.db.transaction import Access, Transaction, VisibleScope
from keepwell.domain.errors import InvalidInput
from keepwell.inference.encoder import Encoder
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.index import ScopeIndex
from keepwell.recall.meaning import Meanings
from keepwell.recall.pruning import pruned

DEFAULT_MEGABYTES = 512
_IDLE_SECONDS = 3600
_MOST_HANDLES = 4096
_POOLS_A_SCOPE = 2


@dataclass(frozen=True, slots=True)
class View:
    """The scopes that one handle saw, and the indexes of those that hold anything."""

    scopes: list[VisibleScope]
    indexes: dict[int, ScopeIndex]
    candidates: CandidateSet | None


@dataclass(slots=True)
class _Slot:
    loading: threading.Lock = field(default_factory=threading.Lock)
    index: ScopeIndex | None = None
    pools: dict[tuple[tuple[int, str, int], ...], CandidateSet] = field(default_factory=dict)
    size: int = 0
    used_at: float = 0.0


class IndexCache:
    """Indexes by scope. The least recently used go when it is full, and any after an idle hour."""

    def __init__(self, encoder: Encoder) -> None:
        self.meanings = Meanings(encoder)
        self.size = 0
        self._max_bytes = _megabytes() * 2**20
        self._slots: OrderedDict[int, _Slot] = OrderedDict()
        self._last_seen: OrderedDict[Hashable, list[VisibleScope]] = OrderedDict()
        self._lock = threading.Lock()

    def visible_to(self, tx: Transaction) -> View:
        """What `tx` reads, caught up with every change that it can see."""
        filled = [scope for scope in tx.visible if scope.changes]
        view = self._view(tx.visible, {scope.id: self._caught_up(tx, scope) for scope in filled})
        with self._lock:
            self._last_seen.pop(tx.access.key, None)
            self._last_seen[tx.access.key] = tx.visible
            if len(self._last_seen) > _MOST_HANDLES:
                self._last_seen.popitem(last=False)
        return view

    def last_seen_by(self, access: Access) -> View | None:
        """What this handle saw last time. It is a guess, which the database has to confirm."""
        if (scopes := self._last_seen.get(access.key)) is None:
            return None
        indexes = {}
        for scope in scopes:
            if scope.changes:
                index = self._slot(scope.id).index
                if not index or (index.generation, index.changes) != (
                    scope.generation,
                    scope.changes,
                ):
                    return None
                indexes[scope.id] = index
        return self._view(scopes, indexes)

    def drop(self, scope_ids: Collection[int] | None = None) -> None:
        """Forget all that came from these scopes, or from any."""
        with self._lock:
            gone = set(self._slots if scope_ids is None else scope_ids)
            for scope_id in gone & self._slots.keys():
                self.size -= self._slots.pop(scope_id).size
            for slot in self._slots.values():
                slot.pools = {
                    k: v for k, v in slot.pools.items() if gone.isdisjoint(p[0] for p in k)
                }
            for key, scopes in list(self._last_seen.items()):
                if scope_ids is None or any(scope.id in gone for scope in scopes):
                    del self._last_seen[key]

    def _slot(self, scope_id: int) -> _Slot:
        with self._lock:
            if scope_id not in self._slots:
                self._slots[scope_id] = _Slot()
            self._slots.move_to_end(scope_id)
            slot = self._slots[scope_id]
            slot.used_at = time.monotonic()
            return slot

    def _caught_up(self, tx: Transaction, scope: VisibleScope) -> ScopeIndex:
        slot = self._slot(scope.id)
        with slot.loading:
            index = slot.index
            if index and index.generation != scope.generation:
                slot.index = index = pruned(tx, scope, index)
                slot.pools = {}
            index = index or ScopeIndex(scope.generation)
            if index.changes < scope.changes:
                entries = index_feed.changes(tx, scope.id, index.changes, scope.changes)
                slot.index = index = index.extended(entries, scope.changes, self._max_bytes)
                slot.pools = {}
            return index

    def _view(self, scopes: list[VisibleScope], indexes: dict[int, ScopeIndex]) -> View:
        candidates = None
        if indexes:
            # A candidate set stays with its largest scope, so that it goes when that does.
            slot = self._slot(max(indexes, key=lambda id: len(indexes[id].rows)))
            key = tuple((id, index.generation, index.changes) for id, index in indexes.items())
            if (candidates := slot.pools.get(key)) is None:
                candidates = CandidateSet(list(indexes.values()))
                slot.pools = dict([*slot.pools.items(), (key, candidates)][-_POOLS_A_SCOPE:])
        self._trim(list(indexes))
        return View(scopes, indexes, candidates if candidates and candidates.size else None)

    def _trim(self, just_used: list[int]) -> None:
        with self._lock:
            for slot in filter(None, map(self._slots.get, just_used)):
                size = sum(candidates.bytes for candidates in slot.pools.values())
                size += slot.index.size if slot.index else 0
                self.size += size - slot.size
                slot.size = size
            idle_before = time.monotonic() - _IDLE_SECONDS
            while self._slots:
                oldest = next(iter(self._slots.values()))
                if self.size <= self._max_bytes and oldest.used_at > idle_before:
                    break
                self.size -= self._slots.popitem(last=False)[1].size


def _megabytes() -> int:
    given = os.environ.get("KEEPWELL_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not given.isdecimal():
        raise InvalidInput(f"KEEPWELL_CACHE_MB is {given!r}. Give a whole number of megabytes.")
    return int(given)
