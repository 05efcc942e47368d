"""The same calls as the synchronous handles, for async code. Each runs on a thread.

Calls that only make a handle, such as `scope` and `session`, are not awaited. Cancelling a task
does not stop a call that has begun: it commits or rolls back as it would have.
"""

import asyncio
from collections.abc import Callable, Generator
from functools import partial, wraps
from typing import Any, ParamSpec

from keepwell import connecting, store
from keepwell.aio.handles import Blocks, Items, Memory, Run, Session, Store

__all__ = ["Blocks", "Items", "Memory", "Run", "Session", "Store", "connect"]

_P = ParamSpec("_P")


class Connecting:
    """A store about to be opened: `await` it, or use it in `async with` to have it closed."""

    def __init__(self, open_store: Callable[[], store.Store]) -> None:
        self._open_store = open_store

    def __await__(self) -> Generator[Any, None, Store]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Store:
        self._store = Store(await asyncio.to_thread(self._open_store))
        return self._store

    async def __aexit__(self, *_: object) -> None:
        await self._store.close()


def _deferred(open_store: Callable[_P, store.Store]) -> Callable[_P, Connecting]:
    @wraps(open_store, assigned=("__name__", "__doc__"))
    def connect(*args: _P.args, **kwargs: _P.kwargs) -> Connecting:
        return Connecting(partial(open_store, *args, **kwargs))

    return connect


connect = _deferred(connecting.connect)
