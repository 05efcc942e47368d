"""Running the judge soon after a conversation has ended or gone quiet."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from keepwell.domain.consolidation import ConsolidationReport, JudgeStopped
from keepwell.domain.errors import KeepwellError
from keepwell.judge.judge import Judge
from keepwell.judge.settings import configured_judge, current_settings, ledger_for

# A request's instructions cost as much as ten prompts, and people often pause for minutes between
# two of them. So it waits for the end of the conversation, for a long silence, or for many prompts.
QUIET_SECONDS = 1800.0
MANY_PROMPTS = 20
RETRY_SECONDS = 900.0

log = logging.getLogger("keepwell.judge")


class Consolidates(Protocol):
    def consolidate(self, extractor: Judge, /) -> ConsolidationReport: ...


@dataclass(slots=True)
class _Waiting:
    memory: Consolidates
    due_at: float
    prompts: int = 0


class BackgroundJudge:
    """A service calls `heard` for each prompt that it stores, and `tick` every few seconds.

    What is still waiting when the service exits is read by the next run, or the nightly job.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, _Waiting] = {}
        self._resting_until = 0.0

    @property
    def is_waiting(self) -> bool:
        """Whether a run is to come soon."""
        is_due = bool(self._waiting) and self._clock() >= self._resting_until
        return is_due and _is_named()

    def heard(self, memory: Consolidates, scope: Hashable) -> None:
        """`scope` is equal for handles that see the same turns."""
        now = self._clock()
        with self._lock:
            waiting = self._waiting.setdefault(scope, _Waiting(memory, now + QUIET_SECONDS))
            waiting.memory = memory
            waiting.prompts += 1
            if waiting.due_at > now:
                waiting.due_at = now if waiting.prompts >= MANY_PROMPTS else now + QUIET_SECONDS

    def ended(self, memory: Consolidates, scope: Hashable) -> None:
        """A conversation is over, so the next `tick` judges it."""
        with self._lock:
            self._waiting[scope] = _Waiting(memory, self._clock())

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
                self.ended(memory, scope)
                log.warning("The judge stopped. %s", error)
                if isinstance(error, JudgeStopped):
                    reports.append(error.report)
                else:
                    with suppress(KeepwellError):  # Its own files may be what is at fault.
                        ledger_for(current_settings()).note_fault(str(error))
        return reports

    def _next_due(self) -> tuple[Hashable, Consolidates] | None:
        now = self._clock()
        with self._lock:
            for scope, waiting in self._waiting.items():
                if now >= max(waiting.due_at, self._resting_until):
                    del self._waiting[scope]
                    return scope, waiting.memory
        return None


def _is_named() -> bool:
    try:
        return current_settings().is_on
    except KeepwellError:  # `judge_status` tells the user why.
        return False
