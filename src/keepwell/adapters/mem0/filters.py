"""Mem0's filter language, tested against the fields of a row."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from keepwell.adapters.mem0.rows import LABELS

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
    if name in LABELS:
        wanted = _as_text(wanted)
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


def names_an_id(filters: Mapping[str, Any]) -> bool:
    """Whether the filter asks about a user, an agent or a run, as Mem0 requires."""
    nested = [part for name in ("AND", "OR") for part in filters.get(name, [])]
    return any(name in filters for name in LABELS) or any(map(names_an_id, nested))


def users_in(filters: Mapping[str, Any]) -> set[str] | None:
    """The only users whose rows can pass the filter. None if anyone's can."""
    limits = [users_in(part) for part in filters.get("AND", [])]
    if alternatives := [users_in(part) for part in filters.get("OR", [])]:
        named = [users for users in alternatives if users is not None]
        limits.append(set().union(*named) if len(named) == len(alternatives) else None)
    match filters.get("user_id", "*"):
        case "*":
            pass
        case {"in": list(users)} | list(users):
            limits.append(set(map(str, users)))
        case {"eq": user} | str(user) | int(user):
            limits.append({str(user)})
        case None:
            raise ValueError("user_id is None. Give it a value, or leave it out.")
    known = [users for users in limits if users is not None]
    return set.intersection(*known) if known else None


def _as_text(ids: Any) -> Any:
    """Mem0 takes a number for an id, and stores it as text."""
    if isinstance(ids, Mapping):
        return {name: _as_text(value) for name, value in ids.items()}
    if isinstance(ids, list):
        return list(map(_as_text, ids))
    return str(ids) if isinstance(ids, int) else ids
