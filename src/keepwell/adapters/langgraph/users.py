"""Telling whose memory a step of a graph uses."""

from collections.abc import Callable
from typing import TypeAlias

from langchain_core.runnables import RunnableConfig, ensure_config

from keepwell.domain.errors import ScopeError
from keepwell.memory import Memory
from keepwell.store import Store

# One scope; a store, whose user is the run's `user_id`; or a function that gives the scope.
MemorySource: TypeAlias = Memory | Store | Callable[[], Memory]


def memory_of(source: MemorySource, config: RunnableConfig | None = None) -> Memory:
    """The scope for `config`, or for the run in progress."""
    if not isinstance(source, Store):
        return source if isinstance(source, Memory) else source()
    user = (config or ensure_config()).get("configurable", {}).get("user_id")
    if user is None:
        raise ScopeError(
            'This call names no user. In a graph, pass {"configurable": {"user_id": ...}} as its'
            " config. Outside one, call for_user(...) first."
        )
    return source.scope(user=user)


def one_user(source: MemorySource, user: str) -> Memory:
    if not isinstance(source, Store):
        raise ScopeError("for_user requires an adapter that was given a store, not a scope.")
    return source.scope(user=user)
