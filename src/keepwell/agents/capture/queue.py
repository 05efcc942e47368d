"""The thread that captures, so that no hook has to wait for a long transcript."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.marks import Marks

_POLL_SECONDS = 0.5
_RETRY_SECONDS = 2
_WATCH_SECONDS = 120

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Requests:
    """A conversation's requests for capture, counted, and when to look at it unasked."""

    asked: int = 0
    done: int = 0
    hurry: bool = False
    next_look: float = 0
    failure: str | None = None


class CaptureQueue:
    """Runs `step` on conversations in turn. It goes on looking, since a transcript can lag."""

    def __init__(self, step: Callable[[Conversation, bool], bool], marks: Marks) -> None:
        self._step = step
        self._marks = marks
        self._watches: dict[Conversation, _Requests] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._run, name="capture", daemon=True).start()

    @property
    def is_behind(self) -> bool:
        with self._changed:
            return any(watch.done < watch.asked for watch in self._watches.values())

    def ask(self, conversation: Conversation, *, hurry: bool = False) -> None:
        with self._changed:
            watch = self._watches.setdefault(conversation, _Requests())
            watch.asked, watch.hurry, watch.next_look = watch.asked + 1, watch.hurry or hurry, 0
            self._changed.notify_all()

    def finish(self, conversations: list[Conversation], until: float) -> bool:
        """Wait for what was asked of these conversations. Says whether it was done in time."""
        with self._changed:
            goals = [(w, w.asked) for one in conversations if (w := self._watches.get(one))]
            return self._changed.wait_for(
                lambda: all(watch.done >= goal for watch, goal in goals), until - time.time()
            )

    def _run(self) -> None:
        while True:
            with self._changed:
                conversation, watch = self._next()
                asked, hurry = watch.asked, watch.hurry
            has_more, pause = self._attempt(conversation, watch, hurry)
            with self._changed:
                if not has_more:
                    watch.done = asked
                if watch.asked == asked:
                    watch.hurry, watch.next_look = hurry and has_more, time.time() + pause
                    if not has_more and time.time() > conversation.last_event_at + _WATCH_SECONDS:
                        del self._watches[conversation]
                self._changed.notify_all()

    def _next(self) -> tuple[Conversation, _Requests]:
        while True:
            first = min(self._watches.items(), key=lambda item: item[1].next_look, default=None)
            if first and first[1].next_look <= time.time():
                return first
            self._changed.wait(first[1].next_look - time.time() if first else None)

    def _attempt(
        self, conversation: Conversation, watch: _Requests, hurry: bool
    ) -> tuple[bool, float]:
        try:
            has_more = self._step(conversation, hurry)
        except Exception as error:  # One conversation's trouble must not end capture for all.
            if watch.failure != (failure := type(error).__name__):
                log.exception("Capture failed, and will be tried again.")
                conversation.tell(f"capture is behind, and will be tried again. {error}")
                self._marks.note_fault("capture", error)
            watch.failure = failure
            return True, _RETRY_SECONDS
        self._marks.note_fault("capture", None)
        watch.failure = None
        return has_more, 0 if has_more else _POLL_SECONDS
