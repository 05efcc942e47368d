"""Mem0's filter language, tested against the fields of a row."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

Test: TypeAlias = Callable[[Mapping[str, Any]], bool]

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "in": lambda value, wanted: value in wanted,
    "nin": lambda value, wanted: value not in wanted,
    "contains": operator.contains,
    "icontains": lambda value, wanted: str.casefold(wanted) in str.casefold(value),
}
_CONNECTIVES: dict[str, Callable[[list[bool]], bool]] = {
    "AND": all,
    "OR": any,
    "NOT": lambda results: not any(results),
}


def compiled(filters: Mapping[str, Any]) -> Test:
    """A test of a row's fields. A bad filter raises now, whether or not there are rows."""
    if not isinstance(filters, Mapping):
        raise ValueError(f"A filter is a dict, not a {type(filters).__name__}.")
    tests = [_clause(name, wanted) for name, wanted in filters.items()]
    return lambda fields: all(test(fields) for test in tests)


def _clause(name: str, wanted: Any) -> Test:
    if name in _CONNECTIVES:
        if not isinstance(wanted, list):
            raise ValueError(f"{name} takes a list of conditions.")
        parts = [compiled(part) for part in wanted]
        return lambda fields: _CONNECTIVES[name]([part(fields) for part in parts])
    if wanted == "*":
        return lambda fields: name in fields
    if not isinstance(wanted, Mapping):
        wanted = {"in" if isinstance(wanted, list) else "eq": wanted}
    if unknown := wanted.keys() - _OPERATORS.keys():
        raise ValueError(f"{min(unknown)!r} is no operator. Use: {', '.join(_OPERATORS)}.")
    return lambda fields: all(_holds(fields.get(name), *test) for test in wanted.items())


def _holds(value: object, name: str, operand: object) -> bool:
    try:
        return _OPERATORS[name](value, operand)
    except TypeError:  # The field is missing, or of a type that this does not apply to.
        return False
