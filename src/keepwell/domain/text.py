"""Making text storable and comparable."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, TypeAlias

from keepwell.domain.errors import InvalidInput

Span: TypeAlias = tuple[int, int]

MAX_NESTING = 100

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace what PostgreSQL cannot store, one for one, so that spans stay right."""
    return _UNSTORABLE.sub("\ufffd", text)


def digest(*parts: str) -> bytes:
    """A hash of several strings in which no two lists of parts run together."""
    return hashlib.sha256("\x00".join(map(storable, parts)).encode()).digest()


def fingerprint(text: str) -> bytes:
    """Equal for statements that differ only in case, spacing or the closing full stop."""
    words = unicodedata.normalize("NFC", text).casefold().split()
    return digest(" ".join(words).rstrip(".!。 "))


def as_json(value: object, clean: Callable[[str], str] = storable, _depth: int = 0) -> Any:
    """A copy of `value` that JSON can hold, with `clean` applied to every string in it."""
    if _depth > MAX_NESTING:
        raise InvalidInput(f"A value is nested more than {MAX_NESTING} levels deep. Flatten it.")
    match value:
        case str():
            return clean(value)
        case float() if value != value or abs(value) == float("inf"):
            raise InvalidInput(f"JSON cannot hold the number {value}. Pass it as text.")
        case None | bool() | int() | float():
            return value
        case date():
            return value.isoformat()
        case Mapping():
            return {clean(str(k)): as_json(v, clean, _depth + 1) for k, v in value.items()}
        case list() | tuple():
            return [as_json(item, clean, _depth + 1) for item in value]
    raise InvalidInput(f"JSON cannot hold a {type(value).__name__}. Convert it first.")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
