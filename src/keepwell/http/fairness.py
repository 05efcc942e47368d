"""Sharing the server's threads, so that one user's slow work leaves some for the others."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, nullcontext
from weakref import WeakValueDictionary

THREADS = 8  # Fewer than the store has connections, so that probes and the console get one.

_WRITES = 6
# One user's writes take turns in the database anyway. The second can be encoded meanwhile.
_WRITES_A_USER = 2
_READS_A_USER = 4


class FairShares:
    """Requests wait here, where they hold no thread. Only the event loop's thread uses this."""

    def __init__(self) -> None:
        self._shares: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def share(self, user: Hashable, *, writes: bool) -> AsyncIterator[None]:
        own = self._share((user, writes), _WRITES_A_USER if writes else _READS_A_USER)
        async with own, self._share("writes", _WRITES) if writes else nullcontext():
            yield

    def _share(self, name: Hashable, size: int) -> asyncio.Semaphore:
        return self._shares.setdefault(name, asyncio.Semaphore(size))
