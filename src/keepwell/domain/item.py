"""Items: a framework's own JSON under a namespace and a key. They are never merged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeAlias

from keepwell.domain.errors import InvalidInput
from keepwell.domain.scope import Scope
from keepwell.domain.text import as_json, storable

Namespace: TypeAlias = tuple[str, ...]

MAX_NAME_CHARS = 10_000
MAX_DEPTH = 100
MAX_VALUE_CHARS = 5_000_000
OPERATORS = ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A stored value.

    Attributes:
        namespace: The labels that lead to it.
        key: Its name in that namespace.
        value: The JSON object.
        score: How near it is to the query of a search.
    """

    namespace: Namespace
    key: str
    value: dict[str, Any]
    scope: Scope
    revision: int
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    score: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemRevision:
    """A value that an item has had.

    Attributes:
        value: The JSON object.
    """

    number: int
    role: str
    at: datetime
    value: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Condition:
    """One test of a filter, on the part of a value that `path` leads to."""

    path: tuple[str, ...]
    operator: str
    operand: Any


def checked_namespace(given: object, name: str = "namespace") -> Namespace:
    if isinstance(given, str) or not isinstance(given, Sequence) or len(given) > MAX_DEPTH:
        raise InvalidInput(f"{name} is a list of up to {MAX_DEPTH} labels, such as ['notes'].")
    if "" in given:
        raise InvalidInput(f"A label of the {name} is empty. Give it some text.")
    return tuple(checked_name(label, f"A label of the {name}") for label in given)


def checked_name(given: object, name: str = "key") -> str:
    """A key or a label. One that cannot be stored is refused, since fixing it could join two."""
    if not isinstance(given, str):
        raise InvalidInput(f"{name} must be text, not {type(given).__name__}.")
    if len(given) > MAX_NAME_CHARS or storable(given) != given:
        raise InvalidInput(f"{name} must be valid Unicode, with no NUL and under 10,000 long.")
    return given


def matches(namespace: Namespace, prefix: Namespace = (), suffix: Namespace = ()) -> bool:
    """Whether `namespace` starts and ends as given, where `*` stands for any one label."""
    if len(namespace) < max(len(prefix), len(suffix)):
        return False
    pairs = [
        *zip(namespace, prefix, strict=False),
        *zip(namespace[::-1], suffix[::-1], strict=False),
    ]
    return all(wanted in ("*", label) for label, wanted in pairs)


def conditions_of(filter: object) -> list[Condition]:
    """The tests in a filter such as `{"tag": "x", "size": {"$gt": 2}, "by": {"name": "Ana"}}`."""
    if not isinstance(filter, Mapping | None):
        raise InvalidInput(f"filter must be a mapping, not {type(filter).__name__}.")
    fields = as_json(filter or {})
    return [found for name, wanted in fields.items() for found in _conditions((name,), wanted)]


def _conditions(path: tuple[str, ...], wanted: object) -> Iterator[Condition]:
    if not isinstance(wanted, dict) or not wanted:
        yield Condition(path, "$eq", wanted)
    elif not any(name.startswith("$") for name in wanted):
        for name, part in wanted.items():
            yield from _conditions((*path, name), part)
    else:
        for operator, operand in wanted.items():
            if operator not in OPERATORS:
                raise InvalidInput(f"{operator!r} is no operator. Use: {', '.join(OPERATORS)}.")
            if operator not in ("$eq", "$ne") and type(operand) not in (int, float, str):
                raise InvalidInput(f"{operator} compares with a number or text, not {operand!r}.")
            yield Condition(path, operator, operand)


def words_in(value: object) -> str:
    """The texts and numbers in a JSON value, one to a line."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, map(words_in, parts)))
    return "" if isinstance(value, bool | None) else str(value)
