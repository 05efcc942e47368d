"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from keepwell.adapters.shared import needs_extra

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

    from keepwell.adapters.langgraph.chat import Exchange
    from keepwell.adapters.langgraph.users import MemorySource


class KeepwellMiddleware(AgentMiddleware[Any, Any]):
    """Gives the model its memory before each call, and remembers the conversation.

    Args:
        memory: One scope, a store whose user is the run's `user_id`, or a function giving a scope.
        budget: The most tokens of memory to add to the system message.
    """

    def __init__(self, memory: MemorySource, *, budget: int = 2000) -> None:
        self._memory = memory
        self._budget = budget

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        exchange = Exchange(self._memory, request.messages)
        response = handler(self._informed(request, exchange))
        exchange.remember(response.result)
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        exchange = Exchange(self._memory, request.messages)
        response = await handler(await asyncio.to_thread(self._informed, request, exchange))
        await asyncio.to_thread(exchange.remember, response.result)
        return response

    def _informed(self, request: ModelRequest[Any], exchange: Exchange) -> ModelRequest[Any]:
        system = exchange.with_context(request.system_message, self._budget)
        return request.override(system_message=system)
