"""Serving the hooks of one store."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.agents.capture.controls import Controls, asks_for_temporary
from keepwell.agents.capture.conversation import Conversation, mark
from keepwell.agents.capture.queue import CaptureQueue
from keepwell.agents.capture.turns import Capture
from keepwell.agents.capture.watcher import TranscriptWatcher
from keepwell.agents.event import Event
from keepwell.agents.hook import spool
from keepwell.agents.hook.client import warning
from keepwell.agents.hook.paths import CONVERSATIONS
from keepwell.agents.service.replies import HookReply, reply_to
from keepwell.domain.errors import KeepwellError
from keepwell.domain.scope import Scope, describe
from keepwell.store import Store

# Of the time that the hook has left, the share that goes to waiting for capture.
_CAPTURE_SHARE = 0.55
_LAST_WORDS = ("PreCompact", "Stop", "SessionEnd")
_TEMPORARY = "this conversation is temporary. Nothing of it is kept."

log = logging.getLogger(__name__)


class HookHandler:
    """The conversations of one store. `name` tells its files from another store's."""

    def __init__(self, store: Store, name: str, folder: Path) -> None:
        self.store = store
        self.capture = CaptureQueue(self._capture)
        self.watcher = TranscriptWatcher(store, name, folder)
        self._name = name
        self._folder = folder
        self._controls = Controls(folder)
        self._conversations: dict[str, Conversation] = {}
        self._taken: set[Path] = set()
        self._lock = threading.RLock()

    def serve(self, event: Event, send: Callable[[dict[str, Any]], None]) -> None:
        """Answer a hook. The model counts as told only if `send` gets through."""
        self.take_spooled()
        conversation = self._note(event)
        try:
            if self._controls.excludes(conversation.progress.scope.get("project")):
                send({"output": {}, "captured": True})
            elif time.time() < event.deadline:
                self._answer(event, conversation, send)
        finally:
            self.capture.ask(conversation)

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
            conversation = self._note(Event.of(json.loads(path.read_bytes())))
        except (KeepwellError, ValueError, KeyError, TypeError) as error:
            log.warning("Dropped %s, which is no event: %s", path, error)
            spool.discard(path)
        else:
            conversation.spooled.append(path)
            self.capture.ask(conversation)

    def _note(self, event: Event) -> Conversation:
        key = mark(f"{self._name} {describe(event.labels)} {event.session} {event.transcript}")
        with self._lock:
            if key not in self._conversations:
                path = self._folder / CONVERSATIONS / f"{key}.json"
                self._conversations[key] = Conversation(path, event)
                scope = self._conversations[key].progress.scope
                threading.Thread(target=self._warm_up, args=[scope], daemon=True).start()
            conversation = self._conversations[key]
            if event.temporary and not self._controls.is_temporary(event.session):
                self._controls.make_temporary(event.session)
                conversation.tell(_TEMPORARY)
            conversation.note(event)
            conversation.last_event_at = time.time()
            return conversation

    def _warm_up(self, scope: Scope) -> None:
        """Load the encoder and the scope's index, for which the first prompt has no time."""
        with suppress(KeepwellError):  # That prompt will report it.
            self.store.scope(**scope).recall("warm up", limit=1, trace=False)

    def _answer(
        self, event: Event, conversation: Conversation, send: Callable[[dict[str, Any]], None]
    ) -> None:
        turns_temporary = asks_for_temporary(event.prompt)
        is_current = self._await_capture(event, conversation)
        memory = self.store.scope(**conversation.progress.scope)
        with conversation.replying:
            if event.name in _LAST_WORDS:
                reply = HookReply()
                if not is_current:  # A store that is only busy answers this; a hung one does not.
                    memory.capture_paused()
            else:
                may_trace = bool(event.prompt) and not turns_temporary
                trace = may_trace and self._controls.allow_capture(memory, conversation.id)
                reply = reply_to(event, self.store, conversation, trace)
            if turns_temporary:
                conversation.tell(_TEMPORARY)
            notices = list(conversation.notices)
            output = warning("\n".join(notices)) if notices else {}
            if reply.specific:
                output["hookSpecificOutput"] = {"hookEventName": event.name, **reply.specific}
            send({"output": output, "captured": is_current or event.name not in _LAST_WORDS})

            del conversation.notices[: len(notices)]
            progress = conversation.progress
            progress.shown += reply.shown
            progress.denied += reply.denied
            progress.opening_due &= not (reply.has_opened and is_current)
            conversation.save()

    def _await_capture(self, event: Event, conversation: Conversation) -> bool:
        """Give capture a moment, so that the reply knows what was just said, here or elsewhere."""
        with self._lock:
            others = [one for one in self._conversations.values() if one is not conversation]
        is_briefed = event.name in ("SessionStart", "UserPromptSubmit")
        awaited = [one for one in others if is_briefed and one.has_news]
        # A prompt is in the model's context anyway, so its own capture can follow the reply.
        if event.name != "UserPromptSubmit" or conversation.spooled:
            awaited.append(conversation)
        for one in awaited:
            self.capture.ask(one, hurry=one is not conversation or not event.prompt)
        now = time.time()
        return self.capture.finish(awaited, now + (event.deadline - now) * _CAPTURE_SHARE)

    def _capture(self, conversation: Conversation, hurry: bool) -> bool:
        spooled = list(conversation.spooled)
        memory = self.store.scope(**conversation.progress.scope)
        has_more = Capture(memory, conversation, self._controls).step(hurry=hurry)
        if not has_more and not conversation.early_prompts:
            with self._lock:
                for path in spooled:
                    spool.discard(path)
                    conversation.spooled.remove(path)
        return has_more
