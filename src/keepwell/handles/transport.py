"""The seam between a handle and a server. A call marked as an `operation` can cross it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

from keepwell.handles.base import Handle, Resources

_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Route:
    """Where a call is served, under /v1, and how a repeat of it is treated.

    A write that `resumes` commits in steps, and a repeat takes only the steps that are left.
    The answer of one that `gives_secret` is never stored. Clients cannot send what is `withheld`.
    """

    path: str
    writes: bool = False
    resumes: bool = False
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
            if isinstance(self._backend, Resources):
                return method(self, *args, **kwargs)
            return self._backend.send(path, self._caller, self._envelope(), args, kwargs)

        vars(call)["route"] = route
        return cast(_Method, call)

    return mark
