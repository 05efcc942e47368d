"""AutoGen's `Memory`."""

import asyncio
import json
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from keepwell import aio
from keepwell.adapters.shared import metadata_of, needs_extra, warn_unless_in_force
from keepwell.connecting import connect
from keepwell.domain import marker
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Hit
from keepwell.formats.messages import text_of
from keepwell.memory import Memory
from keepwell.store import Store

with needs_extra("autogen"):
    from autogen_core import CancellationToken, Component
    from autogen_core import memory as base
    from autogen_core.model_context import ChatCompletionContext
    from autogen_core.models import SystemMessage, UserMessage

_R = TypeVar("_R")

_MIME_TYPE = "mime_type"


class KeepwellMemoryConfig(BaseModel):
    """It holds no URL or key. Loading it connects as `keepwell.connect()` does."""

    scope: dict[str, str]
    budget: int = 2000
    inferred: bool = False


class KeepwellMemory(base.Memory, Component[KeepwellMemoryConfig]):
    """One scope's memory for an AutoGen agent.

    What is added counts as the user's word. If a model writes it, set `inferred`.
    """

    component_config_schema = KeepwellMemoryConfig
    component_provider_override = "keepwell.adapters.autogen.KeepwellMemory"

    def __init__(
        self, memory: Memory | aio.Memory, *, budget: int = 2000, inferred: bool = False
    ) -> None:
        self._memory = aio.Memory(memory)
        self._budget = budget
        self._inferred = inferred
        self._own_store: Store | None = None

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
        metadata = dict(content.metadata or {})
        if isinstance(content.content, dict):
            metadata[_MIME_TYPE] = base.MemoryMimeType.JSON.value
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
        """Close the store, if this was loaded from a config and so opened it."""
        if self._own_store:
            await asyncio.to_thread(self._own_store.close)

    def _to_config(self) -> KeepwellMemoryConfig:
        scope = dict(self._memory.scope)
        return KeepwellMemoryConfig(scope=scope, budget=self._budget, inferred=self._inferred)

    @classmethod
    def _from_config(cls, config: KeepwellMemoryConfig) -> Self:
        store = connect()
        memory = cls(store.scope(**config.scope), budget=config.budget, inferred=config.inferred)
        memory._own_store = store
        return memory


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
    return base.MemoryQueryResult(results=[_content_of(hit) for hit in hits])


def _content_of(hit: Hit) -> base.MemoryContent:
    content, kind, metadata = hit.text, base.MemoryMimeType.TEXT, metadata_of(hit)
    if metadata.get(_MIME_TYPE) == base.MemoryMimeType.JSON.value:
        with suppress(ValueError):  # A person may have edited it into prose since.
            content, kind = json.loads(hit.text), base.MemoryMimeType.JSON
    return base.MemoryContent(content=content, mime_type=kind, metadata=metadata)
