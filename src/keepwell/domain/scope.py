"""Scopes: the sets of labels that say whose a memory is and where it applies."""

import enum
from collections.abc import Iterable, Mapping
from typing import Final, TypeAlias

from keepwell.domain.errors import ScopeError
from keepwell.domain.text import storable

LABELS: Final = ("user", "project", "agent", "task", "workflow", "client", "tool", "session")
MAX_LABEL_BYTES: Final = 2000  # A label has to fit in a B-tree entry.


class Global(enum.Enum):
    """The type of `GLOBAL`, which has to be spelled out so that an empty list cannot mean it."""

    GLOBAL = "global"


GLOBAL: Final = Global.GLOBAL

Scope: TypeAlias = Mapping[str, str]
Within: TypeAlias = Iterable[str] | Global | None


def handle_scope(labels: Mapping[str, object]) -> Scope:
    """Check the labels of a handle. A blank one raises: dropping it would widen the scope."""
    for name in labels:
        if name not in LABELS:
            raise ScopeError(f"{name!r} is not a label. Use: {', '.join(LABELS)}.")
    if "user" not in labels:
        raise ScopeError("A scope needs a user. Give an unattended agent a service user.")
    return {name: _label(name, labels[name]) for name in LABELS if name in labels}


def narrowed_to(scope: Scope, within: Within) -> Scope:
    """The scope that a write lands on: the labels of `scope` that `within` names."""
    if within is None:
        return dict(scope)
    if within is GLOBAL:
        return {}
    if isinstance(within, Mapping) or not isinstance(within, Iterable):
        raise ScopeError("within takes the names of the labels to keep, such as ['user'].")
    names = [within] if isinstance(within, str) else list(within)
    if not names:
        raise ScopeError("within is empty. Name the labels to keep, or pass keepwell.GLOBAL.")
    for name in names:
        if not isinstance(name, str) or name not in scope:
            raise ScopeError(f"within names {name!r}, but this handle has {', '.join(scope)}.")
    return {name: value for name, value in scope.items() if name in names}


def covers(wide: Scope, narrow: Scope) -> bool:
    """Whether everyone who sees `narrow` also sees `wide`."""
    return wide.items() <= narrow.items()


def is_task_scope(scope: Scope) -> bool:
    """Whether records here are the working state of one task or conversation."""
    return "task" in scope or "session" in scope


def describe(scope: Scope) -> str:
    """A scope as people read it: `user=ana project=kite`, or `global`."""
    return " ".join(f"{name}={scope[name]}" for name in LABELS if name in scope) or "global"


def _label(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ScopeError(f"The {name} label is {value!r}. Give it a text value, or leave it out.")
    if storable(value) != value:
        raise ScopeError(f"The {name} label holds a NUL or is not valid Unicode. Choose another.")
    if len(value.encode()) > MAX_LABEL_BYTES:
        raise ScopeError(f"The {name} label is over {MAX_LABEL_BYTES} bytes. Shorten it.")
    return value
