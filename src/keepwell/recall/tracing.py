"""Writing traces after the caller has its answer."""

import logging
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from keepwell.db import traces
from keepwell.db.database import Database
from keepwell.db.transaction import Access, VisibleScope
from keepwell.domain.errors import KeepwellError, Unavailable
from keepwell.domain.forking import this_process
from keepwell.journal.wording import ENTRY_PREFIX
from keepwell.recall.query import Found
from keepwell.secrets import mask

_DELAY_SECONDS = 1.0
_RETRY_SECONDS = 30
_MOST_WAITING = 2000
_MOST_LEFT_OUT = 50
# Far more than is kept, so that a credential which the cut would halve is still recognised.
_SCREENED_CHARS = 10 * traces.QUERY_CHARS

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Recalled:
    """A recall whose trace is still to be written."""

    access: Access
    call: str
    query: str
    found: Found
    started: float
    at: float = field(default_factory=time.monotonic)


class TraceWriter:
    """Gathers traces for a second, then writes each handle's under that handle's own identity."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[Recalled] = []
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        # The latest finalizer runs first at exit, so the database is still open for this one.
        weakref.finalize(self, _flush_if_alive, weakref.ref(self), this_process())

    def add(self, recalled: Recalled) -> None:
        with self._lock:
            if len(self._waiting) >= _MOST_WAITING:
                log.warning("A recall has no trace: they come faster than they can be written.")
                return
            self._waiting.append(recalled)
            if self._timer is None:
                self._timer = threading.Timer(_DELAY_SECONDS, self._write_waiting, [True])
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        """Write what is waiting, now."""
        self._write_waiting(False)

    def forget(self, user: str) -> None:
        # Not waiting for a write in progress, which may be waiting for the caller's transaction.
        with self._lock:
            self._waiting = [r for r in self._waiting if r.access.scope["user"] != user]

    def _write_waiting(self, may_retry: bool) -> None:
        with self._writing:
            with self._lock:
                waiting, self._waiting = self._waiting, []
                if self._timer:
                    self._timer.cancel()
                self._timer = None
            by_handle = defaultdict(list)
            for recalled in waiting:
                by_handle[recalled.access.key].append(recalled)
            for batch in by_handle.values():
                try:
                    self._write(batch)
                except KeepwellError as error:
                    is_recent = time.monotonic() - batch[0].at < _RETRY_SECONDS
                    if may_retry and is_recent and isinstance(error, Unavailable):
                        for recalled in batch:
                            self.add(recalled)
                    else:
                        log.warning("%d recall traces were not written. %s", len(batch), error)

    def _write(self, batch: list[Recalled]) -> None:
        queries = [mask(r.query[:_SCREENED_CHARS])[: traces.QUERY_CHARS] for r in batch]
        with self._database.background_transaction(batch[0].access) as tx:
            # Any deletion starts a new generation, and may have been of what the query quotes.
            present = traces.settled_generations(tx)
            rows = [
                _row(recalled, query, home)
                for recalled, query in zip(batch, queries, strict=True)
                if (home := _home(recalled))
                and present.issuperset(scope.generation for scope in recalled.found.scopes)
            ]
            traces.insert(tx, rows)
            traces.note_uses(
                tx, list({hit.id for r in batch for hit in r.found.hits if hit.record})
            )
            traces.drop_old(tx)


def _flush_if_alive(reference: weakref.ref[TraceWriter], process: Hashable) -> None:
    if process == this_process() and (writer := reference()):
        writer.flush()


def _home(recalled: Recalled) -> VisibleScope | None:
    """The user's scope that is most like the handle's."""
    asked = recalled.access.scope.keys()
    own = (scope for scope in recalled.found.scopes if "user" in scope.labels)
    return min(own, key=lambda s: (len(s.labels.keys() - asked), -len(s.labels)), default=None)


def _row(recalled: Recalled, query: str, home: VisibleScope) -> dict[str, Any]:
    left_out = recalled.found.left_out[:_MOST_LEFT_OUT]
    ids = [hit.id for hit in recalled.found.hits] + [item.id for item in left_out]
    return {
        "scope_id": home.id,
        "age": time.monotonic() - recalled.at,
        "session_id": recalled.access.scope.get("session"),
        "query": query,
        "mentions": [id for id in ids if not id.startswith(ENTRY_PREFIX)],
        "details": {
            "seconds": recalled.at - recalled.started,
            "call": recalled.call,
            "scopes": [scope.labels for scope in recalled.found.scopes],
            "hits": [
                {"id": hit.id, "layer": hit.layer, "score": hit.score, "why": hit.why}
                for hit in recalled.found.hits
            ],
            "left_out": [{"id": item.id, "reason": item.reason} for item in left_out],
            "notices": list(recalled.found.notices),
        },
    }
