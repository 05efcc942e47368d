"""Checks of callers' arguments, each failing with a message that names the argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TypeVar

from keepwell.domain.errors import InvalidInput, PolicyError, ScopeError
from keepwell.domain.text import storable

MAX_NAME_CHARS = 300

_Choice = TypeVar("_Choice", bound=StrEnum)


def text_argument(name: str, value: object, *, limit: int = MAX_NAME_CHARS) -> str:
    """`value` as storable text that is neither blank nor over `limit` characters."""
    if not isinstance(value, str):
        raise _bad(name, f"must be text, not {type(value).__name__}.")
    if not value.strip():
        raise _bad(name, "is empty. Give it some text.")
    if len(value) > limit:
        raise _bad(name, f"has {len(value):,} characters. Shorten it to {limit:,}.")
    return storable(value)


def positive_argument(name: str, value: object) -> int:
    """`value` as a whole number above zero."""
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise _bad(name, f"must be a whole number above zero, not {value!r}.")
    return value


def choice_argument(name: str, value: object, choices: type[_Choice]) -> _Choice:
    """`value` as a member of `choices`."""
    for choice in choices:
        if choice == value:
            return choice
    raise _bad(name, f"cannot be {value!r}. Use one of: {', '.join(choices)}.")


@contextmanager
def numbered(noun: str, number: int) -> Iterator[None]:
    """Make an error say which item of a list caused it."""
    try:
        yield
    except (InvalidInput, PolicyError, ScopeError) as error:
        field = f"{noun.lower()}s[{number - 1}]"
        raise type(error)(f"{noun} {number}: {error}", field=field) from error


def _bad(name: str, problem: str) -> InvalidInput:
    return InvalidInput(f"{name} {problem}", field=name if name.isidentifier() else None)
