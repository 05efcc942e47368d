"""Serving the hooks of one store."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.agents.capture.controls import Controls
from keepwell.agents.capture.conversation import Conversation, mark
from keepwell.agents.capture.queue import CaptureQueue
from keepwell.agents.capture.turns import Capture
from keepwell.agents.capture.watcher import TranscriptWatcher
from keepwell.agents.event import Event
from keepwell.agents.hook import spool
from keepwell.agents.hook.paths import CONVERSATIONS
from keepwell.agents.marks import Marks
from keepwell.agents.product import Moment, Reply
from keepwell.agents.projects import follow_project
from keepwell.agents.service.answering import TEMPORARY, Answering
from keepwell.agents.service.keeping import Keeping
from keepwell.domain.errors import KeepwellError
from keepwell.domain.scope import describe
from keepwell.handles.server_support import load_encoder
from keepwell.store import Store

# Of the time that the hook has left, the share that goes to waiting for capture.
_CAPTURE_SHARE = 0.55
_EXCLUDED = (
    "This project is excluded from memory, so nothing was done."
    " To change that, run `keepwell capture include` in its folder."
)

log = logging.getLogger(__name__)


class HookHandler:
    """The conversations of one store. `name` tells its files from another store's."""

    def __init__(self, store: Store, name: str, folder: Path, *, is_server: bool) -> None:
        self.store = store
        self.keeping = Keeping(store, name, folder, is_server=is_server)
        self._marks = Marks(folder)
        self._queue = CaptureQueue(self._capture, self._marks)
        self._watcher = TranscriptWatcher(store, name, folder, self.keeping.consolidate)
        self._name = name
        self._folder = folder
        self._controls = Controls(folder)
        self._conversations: dict[str, Conversation] = {}
        self._taken: set[Path] = set()
        self._lock = threading.RLock()
        if not is_server:
            _warm_up(lambda: load_encoder(store))

    @property
    def is_behind(self) -> bool:
        return self._queue.is_behind or self.keeping.is_behind

    def serve(self, event: Event, send: Callable[[dict[str, Any]], None]) -> None:
        """Answer a hook. The model counts as told only if `send` gets through."""
        self.take_spooled()
        conversation = self._note(event)
        try:
            if self._controls.excludes(conversation.progress.scope.get("project")):
                reply = Reply(answer=_EXCLUDED if event.command else "")
                send({"output": event.product.output(event.name, reply), "captured": True})
            elif time.time() < event.deadline:
                is_current = self._await_capture(event, conversation)
                answering = Answering(self.store, self.keeping, self._controls, conversation)
                answering.answer(event, send, is_current=is_current)
        finally:
            self._queue.ask(conversation)

    def follow(self) -> bool:
        self.take_spooled()  # So that the follower knows which conversations the hooks have.
        return self._watcher.poll()

    def take_spooled(self) -> None:
        """Take in the events that hooks left behind. Their files stay until they are captured."""
        with self._lock:
            waiting = spool.waiting(self._folder, self._name)
            for path in waiting:
                if path not in self._taken:
                    self._take(path)
            self._taken = set(waiting)

    def _take(self, path: Path) -> None:
        try:
            event = Event.of(json.loads(path.read_bytes()))
        except (KeepwellError, OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Dropped %s, which is no event: %s", path, error)
            path.unlink(missing_ok=True)
        else:
            conversation = self._note(event)
            conversation.spooled.append(path)
            self._queue.ask(conversation)

    def _note(self, event: Event) -> Conversation:
        self._controls.delegations.note(event)
        key = mark(f"{self._name} {describe(event.labels)} {event.session} {event.transcript}")
        with self._lock:
            if key not in self._conversations:
                self._conversations[key] = self._open(key, event)
            conversation = self._conversations[key]
            if event.temporary and not self._controls.is_temporary(event.session):
                self._controls.make_temporary(event.session)
                conversation.tell(TEMPORARY)
            conversation.note(event)
            conversation.last_event_at = time.time()
        if event.moment is not Moment.CALL:  # OpenClaw can withhold every other event.
            self._marks.note_heard(event.product.name)
        return conversation

    def _open(self, key: str, event: Event) -> Conversation:
        folder, user = event.project_folder, event.labels["user"]
        notice = follow_project(self.store, user, Path(folder)) if folder else None
        conversation = Conversation(self._folder / CONVERSATIONS / f"{key}.json", event)
        if notice:
            conversation.tell(notice)
        scope = conversation.progress.scope
        _warm_up(lambda: self.store.scope(**scope).recall("warm up", limit=1, trace=False))
        return conversation

    def _await_capture(self, event: Event, conversation: Conversation) -> bool:
        """Give capture a moment, so that the reply knows what was just said, here or elsewhere."""
        with self._lock:
            others = [one for one in self._conversations.values() if one is not conversation]
        is_briefed = event.moment in (Moment.START, Moment.PROMPT)
        awaited = [one for one in others if is_briefed and one.has_news]
        # A prompt is in the model's context anyway, so its own capture can follow the reply.
        if event.moment is not Moment.PROMPT or conversation.spooled or event.command:
            awaited.append(conversation)
        for one in awaited:
            self._queue.ask(one, hurry=one is not conversation or not event.prompt)
        now = time.time()
        return self._queue.finish(awaited, now + (event.deadline - now) * _CAPTURE_SHARE)

    def _capture(self, conversation: Conversation, hurry: bool) -> bool:
        spooled = list(conversation.spooled)
        memory = self.store.scope(**conversation.progress.scope)
        capture = Capture(memory, conversation, self._controls)
        has_more = capture.step(self.keeping.consolidate, hurry=hurry)
        if not has_more and not conversation.early_prompts:
            if conversation.has_ended:
                conversation.has_ended = False
                self.keeping.conversation_ended(memory)
            with self._lock:
                for path in spooled:
                    path.unlink(missing_ok=True)
                    conversation.spooled.remove(path)
        return has_more


def _warm_up(load: Callable[[], object]) -> None:
    """Load the encoder or a scope's index in the background, since a prompt has no time for it."""

    def attempt() -> None:
        with suppress(KeepwellError):  # That prompt will report it.
            load()

    threading.Thread(target=attempt, daemon=True).start()
