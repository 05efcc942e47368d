"""Every call that is offered over HTTP. A call that is not listed here cannot be reached."""

from collections.abc import Iterator
from typing import Any

from keepwell.handles import server_support
from keepwell.handles.blocks import Blocks
from keepwell.handles.items import Items
from keepwell.handles.keys import Keys, Roles
from keepwell.handles.policies import Policies
from keepwell.handles.session import Session
from keepwell.memory import Memory
from keepwell.remote.call import Call
from keepwell.store import Store

# The store's attribute, or the memory's, that gives each of these handles.
PARTS: dict[type, str] = {
    Keys: "keys",
    Roles: "roles",
    Policies: "policy",
    Blocks: "blocks",
    Items: "items",
}

_PARTICULARS: dict[str, dict[str, Any]] = {
    "consolidate": {"withheld": ("extractor",), "resumes": True},
    "keys/create": {"gives_secret": True},
    "session/append": {"function": server_support.append},
}


def _calls(handle: type, prefix: str, *, reads: str, writes: str = "") -> Iterator[Call]:
    for name in (*reads.split(), *writes.split()):
        path = prefix + name
        details = {"function": getattr(handle, name), **_PARTICULARS.get(path, {})}
        yield Call(path, handle, writes=name in writes.split(), **details)


_CALLS = [
    *_calls(Memory, "", reads="get records history links", writes="remember propose import_memory"),
    *_calls(Memory, "", reads="recall context precedents traces"),
    *_calls(Memory, "", reads="would_replace refusals", writes="approve reject revoke restore"),
    *_calls(Memory, "", reads="search scopes", writes="confirm edit propose_retraction correct"),
    *_calls(Memory, "", reads="summaries summarize turn_in_context", writes="consolidate"),
    *_calls(Memory, "", reads="audit export capture_paused", writes="maintain pause_capture"),
    *_calls(Memory, "", reads="runs run_receipt", writes="undo merge_projects"),
    Call("runs/start", Memory, server_support.start_run, writes=True),
    *_calls(Session, "session/", reads="messages turns", writes="append pop delete"),
    *_calls(
        Blocks,
        "blocks/",
        reads="get list history",
        writes="create attach detach replace insert rewrite configure delete",
    ),
    *_calls(Items, "items/", reads="get search namespaces history", writes="put delete sweep"),
    *_calls(Store, "store/", reads="whoami users audit", writes="erase"),
    *_calls(Policies, "policy/", reads="show check", writes="apply"),
    *_calls(Keys, "keys/", reads="list", writes="create revoke"),
    *_calls(Roles, "roles/", reads="grants check", writes="grant revoke accept_losses"),
]
CALLS = {call.path: call for call in _CALLS}
