"""Running the judge soon after a conversation has gone quiet."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from typing import Protocol

from keepwell.domain.consolidation import ConsolidationReport, JudgeStopped
from keepwell.domain.errors import KeepwellError
from keepwell.judge.judge import Judge
from keepwell.judge.settings import configured_judge, current_settings, ledger_for

# Each request repeats the instructions, so it pays to wait for a few prompts.
QUIET_SECONDS = 120.0
LONGEST_WAIT_SECONDS = 900.0
RETRY_SECONDS = 900.0

log = logging.getLogger("keepwell.judge")


class Consolidates(Protocol):
    def consolidate(self, extractor: Judge, /) -> ConsolidationReport: ...


class BackgroundJudge:
    """A service calls `heard` after it has stored a user's turns, and `tick` every few seconds.

    What is still waiting when the service exits is read by the next run, or the nightly job.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, tuple[Consolidates, float, float]] = {}
        self._resting_until = 0.0

    @property
    def is_waiting(self) -> bool:
        """Whether a run is to come soon."""
        return bool(self._waiting) and self._clock() >= self._resting_until

    def heard(self, memory: Consolidates, scope: Hashable) -> None:
        """`scope` is equal for handles that see the same turns."""
        now = self._clock()
        with self._lock:
            first = self._waiting.get(scope, (memory, now, now))[1]
            self._waiting[scope] = (memory, first, now)

    def tick(self) -> list[ConsolidationReport]:
        """Judge what is due. A fault is noted for `judge_status`, and tried again later."""
        reports = []
        while due := self._next_due():
            scope, memory = due
            try:
                if judge := configured_judge():
                    reports.append(memory.consolidate(judge))
            except KeepwellError as error:
                self._resting_until = self._clock() + RETRY_SECONDS
                self.heard(memory, scope)
                log.warning("The judge stopped. %s", error)
                if isinstance(error, JudgeStopped):
                    reports.append(error.report)
                else:
                    ledger_for(current_settings()).note_fault(str(error))
        return reports

    def _next_due(self) -> tuple[Hashable, Consolidates] | None:
        now = self._clock()
        with self._lock:
            for scope, (memory, first, last) in self._waiting.items():
                due_at = min(last + QUIET_SECONDS, first + LONGEST_WAIT_SECONDS)
                if now >= max(due_at, self._resting_until):
                    del self._waiting[scope]
                    return scope, memory
        return None
