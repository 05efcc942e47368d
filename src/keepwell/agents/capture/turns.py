"""Storing a conversation's new turns and actions, each once."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby

from keepwell.agents.capture.controls import Controls, asks_for_temporary
from keepwell.agents.capture.conversation import Conversation, mark
from keepwell.agents.capture.storing import store_events
from keepwell.agents.capture.transcript import Position
from keepwell.domain.errors import InvalidInput
from keepwell.domain.timestamps import timestamp_argument
from keepwell.domain.turn import Role
from keepwell.formats.items import Did, Problem, Said
from keepwell.memory import Memory
from keepwell.secrets import mask

# How long a prompt waits for its line in the transcript, whose id `keepwell ingest` would know.
PATIENCE_SECONDS = 3

_REMEMBERED_PROMPTS = 200


class Capture:
    """One pass over one conversation. Progress is saved only for what has been stored."""

    def __init__(self, memory: Memory, conversation: Conversation, controls: Controls) -> None:
        self._memory = memory
        self._conversation = conversation
        self._progress = conversation.progress
        self._controls = controls

    def step(self, consolidate: Callable[[Memory], None], *, hurry: bool) -> bool:
        """Store one batch, or finish off. Says whether there may be more.

        In a `hurry`, prompts that the transcript still lacks are stored from their payloads.
        """
        if any(asks_for_temporary(event.prompt) for event in self._conversation.early_prompts):
            self._controls.erase_and_make_temporary(self._memory, self._conversation.id)
        if self._read_transcript():
            return True
        self._take_early_prompts(hurry)
        if self._progress.unconsolidated:
            consolidate(self._memory)
            self._progress.unconsolidated = False
            self._conversation.save()
        return False

    def _read_transcript(self) -> bool:
        conversation, progress = self._conversation, self._progress
        path = conversation.transcript
        position = Position(
            offset=progress.offset, tail=progress.tail, context_offset=progress.context_offset
        )
        batch = path and conversation.product.read(path, conversation.id, position)
        if not batch:
            return False
        to_skip, prompts = dict(progress.prompts_to_skip), []
        new: list[Said | Did] = []
        for event in batch.events:
            if isinstance(event, Problem):
                self._report(event)
            elif isinstance(event, Did):
                new.append(event)
            elif isinstance(event, Said):
                role = event.message["role"]
                if role == Role.SUMMARY and not conversation.product.announces_compaction:
                    conversation.note_emptied(time.time(), by_compaction=True)
                if role == Role.USER:
                    prompts.append(_mark_of(event.message["content"]))
                    if early_id := to_skip.pop(prompts[-1], None):
                        progress.stored_as[event.message["id"]] = early_id
                        continue
                new.append(self._as_stored(event))
        self._store(new)
        progress.offset, progress.tail = batch.end.offset, batch.end.tail
        progress.context_offset, progress.prompts_to_skip = batch.end.context_offset, to_skip
        self._have_seen(prompts)
        return True

    def _take_early_prompts(self, hurry: bool) -> None:
        conversation = self._conversation
        while conversation.early_prompts:
            event = conversation.early_prompts[0]
            if (seen := _mark_of(event.own_words)) not in self._progress.recent_prompts:
                can_wait = not hurry and time.time() < event.at + PATIENCE_SECONDS
                if can_wait and self._controls.allow_capture(self._memory, conversation.id):
                    return
                message = {
                    "role": Role.USER.value,
                    "content": event.own_words,
                    "id": f"prompt-{event.at:.6f}",
                    "timestamp": datetime.fromtimestamp(event.at, UTC).isoformat(),
                    "agent": event.product.name,
                }
                self._store([Said("the prompt", conversation.id, message)])
                self._progress.prompts_to_skip[seen] = message["id"]
                self._have_seen([seen])
            conversation.early_prompts.pop(0)

    def _have_seen(self, prompts: list[str]) -> None:
        progress = self._progress
        progress.recent_prompts = [*progress.recent_prompts, *prompts][-_REMEMBERED_PROMPTS:]
        self._conversation.save()

    def _store(self, events: list[Said | Did]) -> None:
        for session, grouped in groupby(events, lambda event: event.session):
            if self._controls.is_temporary(self._conversation.id):
                return
            group, path = list(grouped), self._progress.transcript
            appended = store_events(
                self._memory, self._controls, session, group, path=path, report=self._report
            )
            roles = {one.message["role"] for one in group if isinstance(one, Said)}
            self._progress.unconsolidated |= bool(appended.added) and Role.USER in roles

    def _as_stored(self, said: Said) -> Said:
        message = dict(said.message)
        message["id"] = self._progress.stored_as.get(message["id"], message["id"])
        try:
            timestamp_argument("The timestamp", message["timestamp"])
        except InvalidInput:  # The turn is new, so the present is as good a time.
            message["timestamp"] = None
        return replace(said, message=message)

    def _report(self, problem: Problem) -> None:
        self._conversation.tell(f"{self._progress.transcript}, {problem.place}: {problem.cause}")


def _mark_of(prompt: str) -> str:
    """The same for a transcript's line as for its prompt in the spool, where it is masked."""
    return mark(mask(prompt))
