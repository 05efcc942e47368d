"""Running a synchronous handle's calls on threads, so that no logic is written twice."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from contextvars import copy_context
from functools import wraps
from itertools import islice
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Handle = TypeVar("_Handle")

_BATCH = 500


class Threaded(Generic[_Handle]):
    """A handle for async code. `sync` is the synchronous one behind it.

    A subclass offers every public call of the class given as `of`. It names a call only to give
    it a type, or when the call does no I/O and so is not awaited.
    """

    def __init__(self, handle: "_Handle | Self") -> None:
        self.sync: _Handle = handle.sync if isinstance(handle, Threaded) else handle

    def __init_subclass__(cls, of: type | None = None) -> None:
        super().__init_subclass__()
        if of is None:
            return
        for name, method in inspect.getmembers(of, inspect.isfunction):
            if not name.startswith("_") and not hasattr(cls, name):
                setattr(cls, name, threaded(method))

    def __repr__(self) -> str:
        return f"<async {self.sync!r}>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Stream(Generic[_R]):
    """Results to take one by one with `async for`, or as a list with `await`."""

    def __init__(self, start: Callable[[], Iterator[_R]]) -> None:
        self._start = start

    async def __aiter__(self) -> AsyncIterator[_R]:
        results = await asyncio.to_thread(self._start)
        while batch := await asyncio.to_thread(lambda: list(islice(results, _BATCH))):
            for result in batch:
                yield result

    def __await__(self) -> Generator[Any, None, list[_R]]:
        return asyncio.to_thread(lambda: list(self._start())).__await__()


def threaded(
    method: Callable[Concatenate[Any, _P], _R],
) -> Callable[Concatenate[Any, _P], Coroutine[Any, Any, _R]]:
    """`method` as a coroutine of a `Threaded` handle, with the same arguments and result."""

    @wraps(method)
    async def call(self: Threaded[Any], /, *args: _P.args, **kwargs: _P.kwargs) -> Any:
        def on_thread() -> object:
            result = getattr(self.sync, method.__name__)(*args, **kwargs)
            return list(result) if isinstance(result, Iterator) else result

        return await asyncio.to_thread(on_thread)

    return call


def streamed(
    method: Callable[Concatenate[Any, _P], Iterator[_R]],
) -> Callable[Concatenate[Any, _P], Stream[_R]]:
    """Like `threaded`, for a call that reads page by page."""

    @wraps(method)
    def call(self: Threaded[Any], /, *args: _P.args, **kwargs: _P.kwargs) -> Stream[_R]:
        return Stream(lambda: getattr(self.sync, method.__name__)(*args, **kwargs))

    return call


@asynccontextmanager
async def entered(manager: AbstractContextManager[_R]) -> AsyncIterator[_R]:
    """Enter and leave `manager` on threads. The context variables that it sets hold meanwhile."""
    context = copy_context()

    def in_context(call: Callable[..., Any], *args: object) -> Awaitable[Any]:
        return asyncio.to_thread(context.run, call, *args)

    # The thread enters even if this task is cancelled, and then has to leave in the same context.
    entering = asyncio.ensure_future(in_context(manager.__enter__))
    try:
        value = await asyncio.shield(entering)
    except asyncio.CancelledError:
        with suppress(Exception):
            await entering
            await in_context(manager.__exit__, None, None, None)
        raise
    tokens = [var.set(new) for var, new in context.items() if var.get(None) is not new]
    try:
        yield value
    except BaseException as error:
        if not await in_context(manager.__exit__, type(error), error, error.__traceback__):
            raise
    else:
        await in_context(manager.__exit__, None, None, None)
    finally:
        for token in tokens:
            token.var.reset(token)
