"""The public handles again, with each call sent to a server in place of the database."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any, Self

from keepwell.db.transaction import Caller
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Appended, Message
from keepwell.handles.base import ScopedHandle, open_runs
from keepwell.handles.session import Session
from keepwell.memory import Memory, Run
from keepwell.remote.call import MAX_PAGE_SIZE, Call, Page
from keepwell.remote.operations import CALLS, PARTS
from keepwell.remote.transport import HttpTransport
from keepwell.store import Store


def open_remote(url: str, api_key: str) -> Store:
    """The store of the server at `url`."""
    transport = HttpTransport(url)
    try:
        return RemoteStore(transport, Caller(api_key)).with_key(api_key)
    except BaseException:
        transport.close()
        raise


def _send(handle: Any, call: Call, /, *args: Any, **kwargs: Any) -> Any:
    body = call.body_for(args, kwargs)
    if isinstance(handle, ScopedHandle):
        access = handle._present_access()
        caller = access.caller
        body |= {"scope": dict(access.scope), "look_down": access.look_down}
        body |= {"in_run": access.run_id} if access.run_id else {}
    else:
        caller = handle._caller
    if isinstance(handle, Session):
        body |= {"session_id": handle.id, "temporary": handle._temporary}
    if caller.narrow_to:
        body["narrow_to"] = caller.narrow_to
    transport: HttpTransport = handle._resources
    if not call.is_paged:
        return transport.send(call, caller.api_key, body)

    def page_at(cursor: str | None) -> Any:
        paging = {"page_size": MAX_PAGE_SIZE, "cursor": cursor}
        return transport.send(call, caller.api_key, body | paging)

    def items_from(page: Page[Any]) -> Iterator[Any]:
        yield from page.items
        while page.next_cursor:
            page = page_at(page.next_cursor)
            yield from page.items

    items = items_from(page_at(None))
    return items if call.is_lazy else list(items)


def _remote(direct: type) -> Any:
    """A subclass of a handle, in which the listed calls and its parts go to the server."""

    def method(call: Call) -> Callable[..., Any]:
        return wraps(call.function)(lambda self, /, *a, **kw: _send(self, call, *a, **kw))

    def part(kind: type) -> property:
        remote, state = _remote(kind), "_access" if issubclass(kind, ScopedHandle) else "_caller"
        return property(lambda self: remote(self._resources, getattr(self, state)))

    members: dict[str, Any] = {}
    for call in CALLS.values():
        if getattr(direct, call.function.__name__, None) is call.function:
            members[call.function.__name__] = method(call)
    for kind, name in PARTS.items():
        if isinstance(getattr(direct, name, None), property):
            members[name] = part(kind)
    return type(f"Remote{direct.__name__}", (direct,), members)


class RemoteSession(_remote(Session)):  # type: ignore[misc]
    def append(
        self, messages: Iterable[Mapping[str, Any] | Message], *, encode: bool = True
    ) -> Appended:
        given: object = messages
        paths: set[str | None] = {None}
        if isinstance(messages, Iterable) and not isinstance(messages, str | Mapping):
            listed = list(messages)
            given = [one.fields if isinstance(one, Message) else one for one in listed]
            paths = {one.path if isinstance(one, Message) else None for one in listed} or paths
        if len(paths) > 1:
            raise InvalidInput("These messages come from several files. Append each file's apart.")
        appended: Appended = _send(
            self, CALLS["session/append"], given, encode=encode, read_from=paths.pop()
        )
        return appended


class RemoteMemory(_remote(Memory)):  # type: ignore[misc]
    def session(self, id: str, *, temporary: bool = False) -> Session:
        return RemoteSession(self._resources, self._access, id, temporary)

    @contextmanager
    def run(self, name: str = "run") -> Iterator[Run]:
        access = replace(self._access, run_id=_send(self, CALLS["runs/start"], name))
        outer = open_runs.set((*open_runs.get(), access))
        try:
            yield RemoteRun(self._resources, access)
        finally:
            open_runs.reset(outer)


class RemoteRun(RemoteMemory, Run):
    pass


class RemoteStore(_remote(Store)):  # type: ignore[misc]
    def scope(self, **labels: str) -> Memory:
        return RemoteMemory(self._resources, super().scope(**labels)._access)

    def with_key(self, api_key: str) -> Self:
        store = type(self)(self._resources, Caller(str(api_key)))
        store.whoami()
        return store
