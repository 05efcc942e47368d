"""What readers take in and give out."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Item:
    """One JSON value of a file. `place` is where, such as `line 3`."""

    place: str
    value: Any


@dataclass(frozen=True, slots=True)
class Problem:
    """Something in a file that could not be read, and what was done about it."""

    place: str | None
    cause: str


@dataclass(frozen=True, slots=True)
class Said:
    """A `{role, content}` message, its session, and the folder that the transcript names."""

    place: str
    session: str
    message: dict[str, Any]
    folder: str | None = None


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A well-formed entry that holds no conversation, such as a harness's bookkeeping."""

    place: str
