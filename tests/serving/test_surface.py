"""Holds the HTTP surface to the public one as that grows."""

import inspect
from collections.abc import Callable
from pathlib import Path

import pytest

import keepwell
from keepwell.handles.base import KeyHandle, ScopedHandle
from keepwell.remote.operations import OPERATIONS
from keepwell.remote.serialization import wire_type

# These make another handle or need no server, but for `reindex`, which is an operator's long job.
LOCAL = {
    "Store": {"scope", "narrowed", "with_key", "derive_secret", "close"},
    "Memory": {"session", "inspect", "run", "reindex"},
}


def calls_without_a_route(handle):
    kind = type(handle)
    routed = {call.path.rpartition("/")[2] for call in OPERATIONS.values() if call.handle is kind}
    for name, member in inspect.getmembers(kind):
        if name.startswith("_") or name in routed | LOCAL.get(kind.__name__, set()):
            continue
        if not isinstance(member, property):
            yield f"{kind.__name__}.{name}"
        elif isinstance(part := getattr(handle, name), KeyHandle | ScopedHandle):
            yield from calls_without_a_route(part)


def test_every_public_call_has_a_route(direct):
    mem = direct.scope(user="ana")
    handles = (direct, mem, mem.session("s"))
    missing = [name for handle in handles for name in calls_without_a_route(handle)]
    assert missing == [], "Mark these with @operation."


def test_that_check_notices_a_new_call(direct, monkeypatch):
    monkeypatch.setattr(type(direct.keys), "rotate", lambda self: None, raising=False)
    assert list(calls_without_a_route(direct)) == ["Keys.rotate"]


@pytest.mark.parametrize("hint", [Path, str | Path, Callable[[], str], keepwell.Encoder], ids=str)
def test_no_route_can_take_a_path_a_function_or_a_model(hint):
    with pytest.raises(TypeError, match="cannot be sent"):
        wire_type(hint)


def test_appending_takes_the_same_arguments_through_a_server():
    """It is the one call whose remote form is written out."""
    _, *arguments = inspect.signature(keepwell.Session.append).parameters
    assert set(arguments) <= set(
        inspect.signature(OPERATIONS["session/append"].function).parameters
    )
