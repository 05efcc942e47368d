"""The OpenAI Agents SDK's `Session`, with long-term context for each call to the model."""

import asyncio
from collections.abc import Mapping
from typing import Any, cast

from keepwell import aio
from keepwell.adapters.shared import consolidate_if_possible, needs_extra
from keepwell.domain.errors import PolicyError
from keepwell.domain.turn import Role
from keepwell.formats.messages import text_of
from keepwell.memory import Memory

with needs_extra("openai-agents"):
    from agents import RunConfig, SessionSettings, TResponseInputItem
    from agents.memory import SessionABC
    from agents.run import CallModelData, ModelInputData

_RAW = "openai_item"


class KeepwellSession(SessionABC):
    """A conversation's history, kept as turns that later conversations can recall.

    Pass it as `session`, and its `run_config()` as `run_config` to give the model its memory.
    """

    def __init__(
        self,
        session_id: str,
        memory: Memory | aio.Memory,
        *,
        session_settings: SessionSettings | dict[str, Any] | None = None,
        temporary: bool = False,
        budget: int = 2000,
    ) -> None:
        self.session_id = session_id
        if isinstance(session_settings, dict):
            session_settings = SessionSettings(**session_settings)
        self.session_settings = session_settings
        self._memory = aio.Memory(memory)
        self._session = self._memory.session(session_id, temporary=temporary)
        self._budget = budget
        self._unrecorded: list[TResponseInputItem] = []  # Said while capture is paused.

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The newest `limit` items, oldest first, as they were given but for masked secrets."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        if isinstance(limit, int) and limit <= 0:
            return []
        items = [*map(_as_item, await self._session.messages(last=limit)), *self._unrecorded]
        return items[-limit:] if limit else items

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Store `items`, and keep what the user has said in them that lasts."""
        if not (messages := [_as_message(item) for item in items]):
            return
        try:
            await self._session.append(messages)
        except PolicyError:
            if not await self._memory.capture_paused():
                raise
            self._unrecorded += items
            return
        self._unrecorded.clear()
        if any(message["role"] == Role.USER for message in messages):
            await asyncio.to_thread(consolidate_if_possible, self._memory.sync)

    async def pop_item(self) -> TResponseInputItem | None:
        if self._unrecorded:
            return self._unrecorded.pop()
        message = await self._session.pop()
        return None if message is None else _as_item(message)

    async def clear_session(self) -> None:
        """Delete the conversation, and the records that rest on it alone."""
        self._unrecorded.clear()
        await self._session.delete()

    async def with_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter` that adds memory to the instructions, not to the history."""
        given = call.model_data
        said = [m["content"] for m in map(_as_message, given.input) if m["role"] == Role.USER]
        context = await self._memory.context(
            said[-1] if said else None, budget=self._budget, session=self.session_id
        )
        instructions = "\n\n".join(filter(None, [given.instructions, context.text]))
        return ModelInputData(input=given.input, instructions=instructions or None)

    def run_config(self, **options: Any) -> RunConfig:
        """A `RunConfig` with these options that uses `with_memory`."""
        return RunConfig(call_model_input_filter=self.with_memory, **options)


def _as_message(item: Mapping[str, Any]) -> dict[str, Any]:
    """The item inside a message, since many items have no role and their ids are not unique."""
    role = item.get("role") or (Role.TOOL if "output" in item else Role.OTHER)
    words = item.get("content") if "role" in item else item.get("output")
    text = text_of(words) if isinstance(words, str | list) else ""
    return {"role": str(role), "content": text, _RAW: item}


def _as_item(message: dict[str, Any]) -> TResponseInputItem:
    appended_elsewhere = {"role": message["role"], "content": message.get("content") or ""}
    return cast(TResponseInputItem, message.get(_RAW, appended_elsewhere))
