"""Giving a chat model its memory before each call, and remembering the exchange afterwards."""

import asyncio
from collections.abc import Sequence
from typing import Any, TypeVar
from uuid import uuid4

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    convert_to_messages,
)
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda, ensure_config

from keepwell.adapters.langgraph.users import MemorySource, memory_of
from keepwell.adapters.shared import consolidate_if_possible
from keepwell.domain.errors import PolicyError

Reply = TypeVar("Reply")


class Exchange:
    """One call to a model, with `messages`. The thread is its conversation."""

    def __init__(
        self,
        source: MemorySource,
        messages: Sequence[BaseMessage],
        config: RunnableConfig | None = None,
    ) -> None:
        config = ensure_config(config)
        self._memory = memory_of(source, config)
        self._messages = [one for one in messages if not isinstance(one, SystemMessage)]
        first_id = self._messages[0].id if self._messages else None
        self._session = str(config["configurable"].get("thread_id") or first_id or uuid4())

    def with_context(self, system: SystemMessage | None, budget: int) -> SystemMessage | None:
        """`system` with memory at its end, which leaves a cached prompt's start as it was."""
        prompts = [one.text for one in self._messages if isinstance(one, HumanMessage)]
        query = prompts[-1] if prompts else None
        text = self._memory.context(query, budget=budget, session=self._session).text
        if not text:
            return system
        if system is None:
            return SystemMessage(text)
        if isinstance(system.content, str):
            return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
        blocks = [*system.content, {"type": "text", "text": text}]
        return system.model_copy(update={"content": blocks})

    def remember(self, reply: Sequence[BaseMessage]) -> None:
        """Store what has been said since the model last spoke, and its reply."""
        spoke = [at for at, one in enumerate(self._messages) if isinstance(one, AIMessage)]
        new: list[Any] = [*self._messages[max(spoke, default=-1) + 1 :], *reply]
        try:
            self._memory.session(self._session).append(new)
        except PolicyError:
            if self._memory.capture_paused():  # The chat goes on, unrecorded.
                return
            raise
        if any(isinstance(one, HumanMessage) for one in new):
            consolidate_if_possible(self._memory)


def with_memory(
    model: Runnable[Any, Reply], memory: MemorySource, *, budget: int = 2000
) -> Runnable[Any, Reply]:
    """`model`, given context before each call and remembered after it. Bind any tools first.

    Args:
        model: A chat model.
        memory: One scope, a store whose user is the run's `user_id`, or a function giving a scope.
        budget: The most tokens of memory to add to the system message.
    """

    def prepare(prompt: Any, config: RunnableConfig) -> tuple[Exchange, list[BaseMessage]]:
        if isinstance(prompt, PromptValue):
            messages = prompt.to_messages()
        else:
            messages = convert_to_messages([prompt] if isinstance(prompt, str) else prompt)
        exchange = Exchange(memory, messages, config)
        own = messages[0] if messages and isinstance(messages[0], SystemMessage) else None
        system = exchange.with_context(own, budget)
        return exchange, [*filter(None, [system]), *messages[bool(own) :]]

    def call(prompt: Any, config: RunnableConfig, **options: Any) -> Reply:
        exchange, messages = prepare(prompt, config)
        reply = model.invoke(messages, config, **options)
        exchange.remember([_as_message(reply)])
        return reply

    async def acall(prompt: Any, config: RunnableConfig, **options: Any) -> Reply:
        exchange, messages = await asyncio.to_thread(prepare, prompt, config)
        reply = await model.ainvoke(messages, config, **options)
        await asyncio.to_thread(exchange.remember, [_as_message(reply)])
        return reply

    return RunnableLambda(call, acall, name="with_memory")


def _as_message(reply: object) -> BaseMessage:
    """A model with structured output replies with a dict or an object."""
    return reply if isinstance(reply, BaseMessage) else AIMessage(str(reply))
