"""The seam between a handle and a server. A call marked as an `operation` can cross it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

from keepwell.db.errors import retried
from keepwell.handles.base import Handle, Resources

_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Route:
    """Where a call is served, under /v1, and how a repeat of it is treated.

    A write that `resumes` commits in steps, and a repeat takes only the steps that are left.
    One `in_steps` must not start again when a later step loses a race, as every other call does.
    The answer of one that `gives_secret` is never stored. Clients cannot send what is `withheld`.
    """

    path: str
    writes: bool = False
    resumes: bool = False
    in_steps: bool = False
    gives_secret: bool = False
    withheld: tuple[str, ...] = ()


def operation(path: str, **details: Any) -> Callable[[_Method], _Method]:
    """Serve a handle's call at `path`, and send it there when the handle belongs to a server.

    `details` are those of `Route`. A call without this mark cannot be reached over HTTP.
    """
    route = Route(path, **details)

    def mark(method: _Method) -> _Method:
        @wraps(method)
        def call(self: Handle, /, *args: Any, **kwargs: Any) -> Any:
            if not isinstance(self._backend, Resources):
                return self._backend.send(path, self._caller, self._envelope(), args, kwargs)
            if route.in_steps or self._backend.database.is_joined:
                return method(self, *args, **kwargs)
            given = [_repeatable(value) for value in args]
            named = {name: _repeatable(value) for name, value in kwargs.items()}
            return retried(lambda: method(self, *given, **named))

        vars(call)["route"] = route
        return cast(_Method, call)

    return mark


def _repeatable(argument: object) -> object:
    return list(argument) if isinstance(argument, Iterator) else argument
