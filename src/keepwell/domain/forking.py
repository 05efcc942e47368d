"""Keeping a child process away from the sockets, threads and locks that `fork` copied into it."""

import functools
import os
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")

_forks: list[None] = []
os.register_at_fork(after_in_child=lambda: _forks.append(None))


def this_process() -> Hashable:
    """Differs in every child. A pid can be reused, and a server that forks in C runs no hook."""
    return os.getpid(), len(_forks)


class PerProcess(Generic[_T]):
    """A value that each process makes for itself, on first use."""

    def __init__(self, make: Callable[[], _T]) -> None:
        self._make = make
        self._made: dict[Hashable, _T] = {}

    def get(self) -> _T:
        process = this_process()
        if process not in self._made:
            # No lock, since a child could inherit it held. Of two threads' values the first stays.
            self._made.setdefault(process, self._make())
            for parent in self._made.keys() - {process}:
                self._made.pop(parent, None)
        return self._made[process]

    def if_made(self) -> _T | None:
        return self._made.get(this_process())


class cached_property(functools.cached_property[_T]):  # noqa: N801
    """Without the one lock for all instances that Python 3.11 takes, and a child inherits held."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
