"""What readers take in and give out."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from keepwell.domain.action import Action
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import storable
from keepwell.domain.timestamps import timestamp_argument
from keepwell.secrets import mask


@dataclass(frozen=True, slots=True)
class JsonEntry:
    """One JSON value of a file. `place` is where, such as `line 3`."""

    place: str
    value: Any


@dataclass(frozen=True, slots=True)
class Problem:
    """Something in a file that could not be read, and what was done about it."""

    place: str | None
    cause: str

    def warning(self, path: Path) -> str:
        """The line that a person reads. A place or a cause may quote the file."""
        where = f"{path}, {self.place}" if self.place else path
        return mask(storable(f"{where}: {self.cause}"))


@dataclass(frozen=True, slots=True)
class Said:
    """A `{role, content}` message, its session, and the folder that the transcript names."""

    place: str
    session: str
    message: dict[str, Any]
    folder: str | None = None


@dataclass(frozen=True, slots=True)
class Did:
    """A tool call or its result, with what the transcript says around it. `at` is as written."""

    place: str
    session: str
    action: Action
    folder: str | None = None
    at: object = None
    agent: str | None = None
    branch: str | None = None

    def stamped(self) -> Action:
        """The action with its time, agent and branch, as `Session.add_actions` takes it."""
        folder = self.action.folder or self.folder
        action = replace(self.action, agent=self.agent, branch=self.branch, folder=folder)
        with suppress(InvalidInput):
            return replace(action, at=timestamp_argument("The timestamp", self.at))
        return action


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A well-formed entry that holds no conversation, such as a harness's bookkeeping."""

    place: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Remembered:
    """A memory that another product kept. `user` is whose it was there, if the file says."""

    place: str
    text: str
    kind: str = "fact"
    said_at: object = None
    expires_at: object = None
    user: str | None = None
    folder: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


Event: TypeAlias = Said | Did | Remembered | Problem | PassedOver


def said(
    place: str,
    session: object,
    role: str,
    text: str,
    *,
    id: object,
    at: object,
    agent: str,
    folder: str | None = None,
) -> Said | PassedOver:
    """A turn, unless it has no words."""
    if not text.strip():
        return PassedOver(place)
    message = {"role": role, "content": text, "id": id, "timestamp": at, "agent": agent}
    return Said(place, str(session), message, folder)


def unreadable(place: str) -> Problem:
    """The report of a message that is valid JSON, but whose speaker or words are not there."""
    return Problem(place, "a message without a known speaker or without content; skipped")


def is_content(value: object) -> bool:
    """Whether `words` can read `value`, which it cannot if the text blocks have no text."""
    texts = [b.get("text") for b in mappings(value) if keyword(b.get("type")).endswith("text")]
    is_hollow = bool(texts) and not any(isinstance(text, str) for text in texts)
    return isinstance(value, str | list | dict) and not is_hollow


def mapping(value: object) -> dict[str, Any]:
    """`value` if it is a JSON object, else an empty one. Files put anything anywhere."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    """The JSON objects in a list."""
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def keyword(value: object) -> str:
    """A role or a type, in whichever letter case the file has it."""
    return unicodedata.normalize("NFKC", string(value)).strip().rstrip(".").lower()


def words(content: object) -> str:
    """The text in a string, a block or a list of blocks, without the model's private reasoning."""
    blocks = content if isinstance(content, list) else [content]
    texts = (
        block if isinstance(block, str) else string(block.get("text"))
        for block in blocks
        if isinstance(block, str)
        or (isinstance(block, dict) and keyword(block.get("type", "text")).endswith("text"))
    )
    return "\n".join(filter(None, texts))
