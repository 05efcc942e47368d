"""AutoGen's `Memory`."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any, TypeVar

from keepwell import aio
from keepwell.adapters.shared import metadata_of, needs_extra, warn_unless_in_force
from keepwell.domain import marker
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Hit
from keepwell.formats.messages import text_of
from keepwell.memory import Memory

with needs_extra("autogen"):
    from autogen_core import CancellationToken
    from autogen_core import memory as base
    from autogen_core.model_context import ChatCompletionContext
    from autogen_core.models import SystemMessage, UserMessage

_R = TypeVar("_R")


class KeepwellMemory(base.Memory):
    """One scope's memory for an AutoGen agent.

    What is added counts as the user's word. If a model writes it, set `inferred`.
    """

    def __init__(
        self, memory: Memory | aio.Memory, *, budget: int = 2000, inferred: bool = False
    ) -> None:
        self._memory = aio.Memory(memory)
        self._budget = budget
        self._inferred = inferred

    async def update_context(
        self, model_context: ChatCompletionContext
    ) -> base.UpdateContextResult:
        """Add what bears on the last user message, in place of what earlier runs were given."""
        said = [m for m in await model_context.get_messages() if isinstance(m, UserMessage)]
        query = text_of(said[-1].content) if said else None
        context = await self._memory.context(query, budget=self._budget)
        await _drop_earlier_memory(model_context)
        if context.text:
            await model_context.add_message(SystemMessage(content=context.text))
        return base.UpdateContextResult(memories=_results(context.hits))

    async def query(
        self,
        query: str | base.MemoryContent,
        cancellation_token: CancellationToken | None = None,
        **kwargs: Any,
    ) -> base.MemoryQueryResult:
        """Recall. The keyword arguments are those of `Memory.recall`, such as `limit`."""
        text = query if isinstance(query, str) else _text_of(query)
        return _results(await _cancellable(self._memory.recall(text, **kwargs), cancellation_token))

    async def add(
        self, content: base.MemoryContent, cancellation_token: CancellationToken | None = None
    ) -> None:
        """Keep a statement. Its metadata may give its `kind`."""
        if cancellation_token and cancellation_token.is_cancelled():
            raise asyncio.CancelledError
        metadata = content.metadata or {}
        write = self._memory.propose if self._inferred else self._memory.remember
        receipt = await write(
            _text_of(content), kind=metadata.get("kind", "fact"), metadata=metadata
        )
        warn_unless_in_force(receipt)

    async def clear(self) -> None:
        """Revoke the records of exactly this scope, as one run that can be undone."""
        async with self._memory.run("clear") as run:
            for record in await run.records():
                if record.scope == run.scope:
                    await run.revoke(record.id, reason="the memory was cleared")

    async def close(self) -> None:
        """Does nothing: the store belongs to whoever opened it."""


async def _drop_earlier_memory(model_context: ChatCompletionContext) -> None:
    """Or it would pile up, and a revoked record would stay before the model."""
    # Through the state, since `get_messages` may show only a window of the messages.
    state = await model_context.save_state()
    messages = state["messages"]
    prompts = [at for at, message in enumerate(messages) if message["type"] == "UserMessage"]
    this_run = max(prompts, default=len(messages))
    kept = [
        message
        for at, message in enumerate(messages)
        if at > this_run
        or message["type"] != "SystemMessage"
        or not message["content"].startswith(marker.OPEN)
    ]
    if len(kept) < len(messages):
        await model_context.load_state({**state, "messages": kept})


async def _cancellable(call: Awaitable[_R], token: CancellationToken | None) -> _R:
    future = asyncio.ensure_future(call)
    if token:
        token.link_future(future)
    return await future


def _text_of(memory: base.MemoryContent) -> str:
    if isinstance(memory.content, str):
        return marker.without_injected(memory.content)
    if isinstance(memory.content, dict):
        return json.dumps(memory.content, ensure_ascii=False)
    raise InvalidInput("Keepwell remembers text and JSON. Describe an image or a file in words.")


def _results(hits: list[Hit]) -> base.MemoryQueryResult:
    return base.MemoryQueryResult(
        results=[
            base.MemoryContent(
                content=hit.text, mime_type=base.MemoryMimeType.TEXT, metadata=metadata_of(hit)
            )
            for hit in hits
        ]
    )
