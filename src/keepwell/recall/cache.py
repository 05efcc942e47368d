"""The cache of indexes: loaded through row-level security, and caught up before each use."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from keepwell.db import index_feed
from keepwell.db.transaction import Transaction, VisibleScope
from keepwell.recall.index import ScopeIndex

DEFAULT_BYTES = 512 * 2**20
_IDLE_SECONDS = 3600


@dataclass(slots=True)
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    index: ScopeIndex | None = None
    size: int = 0
    used_at: float = 0.0


class IndexCache:
    """Indexes by scope. The least recently used go when it is full, and any after an idle hour."""

    def __init__(self, encoder: str, max_bytes: int = DEFAULT_BYTES) -> None:
        self._encoder = encoder
        self._max_bytes = max_bytes
        self._slots: OrderedDict[int, _Slot] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def visible_to(self, tx: Transaction) -> Iterator[list[ScopeIndex]]:
        """The indexes of the scopes that `tx` reads, up to date and held for the block."""
        with ExitStack() as held:
            held.callback(self._evict)
            indexes = []
            for scope in tx.visible:  # In order of id, so two readers cannot deadlock.
                slot = self._slot(scope.id)
                held.enter_context(slot.lock)
                indexes.append(self._caught_up(tx, scope, slot))
            yield indexes

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()

    def _slot(self, scope_id: int) -> _Slot:
        with self._lock:
            slot = self._slots[scope_id] = self._slots.pop(scope_id, _Slot())
            slot.used_at = time.monotonic()
            return slot

    def _caught_up(self, tx: Transaction, scope: VisibleScope, slot: _Slot) -> ScopeIndex:
        index = slot.index
        if index is None or index.generation != scope.generation:
            index = ScopeIndex(scope.generation, self._encoder)
        if index.changes < scope.changes:
            slot.index = None  # If loading fails halfway, the half is not kept.
            index.add(index_feed.changes(tx, scope.id, index.changes, scope.changes))
            index.changes = scope.changes
            slot.size = index.size
        slot.index = index
        return index

    def _evict(self) -> None:
        with self._lock:
            total = sum(slot.size for slot in self._slots.values())
            idle_before = time.monotonic() - _IDLE_SECONDS
            while self._slots:
                oldest = next(iter(self._slots.values()))
                if total <= self._max_bytes and oldest.used_at > idle_before:
                    break
                total -= self._slots.popitem(last=False)[1].size
