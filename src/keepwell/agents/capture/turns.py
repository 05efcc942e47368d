"""Storing a conversation's new turns, each once."""

import time
from datetime import UTC, datetime
from itertools import groupby

from keepwell.agents.capture.controls import Controls, asks_for_temporary, since_erasure
from keepwell.agents.capture.conversation import Conversation, mark
from keepwell.agents.capture.transcript import as_turn, read_batch
from keepwell.domain.errors import InvalidInput
from keepwell.domain.timestamps import timestamp_argument
from keepwell.domain.turn import Message, Role
from keepwell.formats.items import Problem, Said
from keepwell.formats.messages import checked_message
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

    def step(self, *, hurry: bool) -> bool:
        """Store one batch, or finish off. Says whether there may be more.

        In a `hurry`, prompts that the transcript still lacks are stored from their payloads.
        """
        for event in list(self._conversation.early_prompts):
            self._obey(event.prompt)
        if self._read_transcript():
            return True
        self._take_early_prompts(hurry)
        if self._progress.unconsolidated:
            self._memory.consolidate()
            self._progress.unconsolidated = False
            self._conversation.save()
        return False

    def _read_transcript(self) -> bool:
        conversation, progress = self._conversation, self._progress
        path = conversation.transcript
        batch = path and read_batch(path, conversation.id, progress.offset, progress.tail)
        if not batch:
            return False
        to_skip, prompts, new = dict(progress.prompts_to_skip), [], []
        for said in batch.said:
            if said.message["role"] == Role.USER:
                self._obey(said.message["content"])
                prompts.append(_mark_of(said))
                if early_id := to_skip.pop(prompts[-1], None):
                    progress.stored_as[said.message["id"]] = early_id
                    continue
            new.append(said)
        for problem in batch.problems:
            self._report(problem)
        if self._is_on():
            self._store(new)
        progress.offset, progress.tail, progress.prompts_to_skip = batch.offset, batch.tail, to_skip
        self._have_seen(prompts)
        return True

    def _take_early_prompts(self, hurry: bool) -> None:
        conversation = self._conversation
        while conversation.early_prompts:
            event = conversation.early_prompts[0]
            self._obey(event.prompt)
            said = as_turn(event.prompt, conversation.id, f"prompt-{event.at:.6f}")
            if said and (seen := _mark_of(said)) not in self._progress.recent_prompts:
                if self._is_on():
                    if not hurry and time.time() < event.at + PATIENCE_SECONDS:
                        return
                    said.message["timestamp"] = datetime.fromtimestamp(event.at, UTC).isoformat()
                    self._store([said])
                self._progress.prompts_to_skip[seen] = said.message["id"]
                self._have_seen([seen])
            conversation.early_prompts.pop(0)

    def _have_seen(self, prompts: list[str]) -> None:
        progress = self._progress
        progress.recent_prompts = [*progress.recent_prompts, *prompts][-_REMEMBERED_PROMPTS:]
        self._conversation.save()

    def _obey(self, prompt: str) -> None:
        if asks_for_temporary(prompt):
            self._controls.erase_and_make_temporary(self._memory, self._conversation.id)

    def _is_on(self) -> bool:
        return self._controls.allow_capture(self._memory, self._conversation.id)

    def _store(self, turns: list[Said]) -> None:
        for session, group in groupby(turns, lambda said: said.session):
            messages = [message for said in group if (message := self._checked(said))]
            messages = since_erasure(self._memory, messages)
            if messages and not self._controls.is_temporary(session):
                self._memory.session(session).append(messages)
                self._progress.unconsolidated |= any(m.role is Role.USER for m in messages)

    def _checked(self, said: Said) -> Message | None:
        message = dict(said.message)
        message["id"] = self._progress.stored_as.get(message["id"], message["id"])
        try:
            timestamp_argument("The timestamp", message["timestamp"])
        except InvalidInput:  # The turn is new, so the present is as good a time.
            message["timestamp"] = None
        try:
            return checked_message(message, self._progress.transcript)
        except InvalidInput as error:
            self._report(Problem(said.place, f"skipped. {error}"))
            return None

    def _report(self, problem: Problem) -> None:
        self._conversation.tell(f"{self._progress.transcript}, {problem.place}: {problem.cause}")


def _mark_of(prompt: Said) -> str:
    """The same for a transcript's line as for its prompt in the spool, where it is masked."""
    return mark(mask(prompt.message["content"]))
