"""Checking a `{role, content}` message and working out what is stored of it."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.marker import without_injected
from keepwell.domain.text import storable
from keepwell.domain.timestamps import timestamp_argument
from keepwell.domain.turn import Message, Role
from keepwell.secrets import mask, masked_json

MAX_MESSAGE_CHARS = 20_000_000


def checked_message(given: object, path: str | None = None) -> Message:
    """A message as it will be stored. `path` is the file that it was read from."""
    given = as_mapping(given)
    if not isinstance(given, Mapping):
        raise InvalidInput(f"A message is a mapping with role and content, not a {_kind(given)}.")
    role = Role.named(text_argument("The message's role", given.get("role", "")))
    if "content" not in given and "tool_calls" not in given:
        raise InvalidInput("The message has no content. Give it a `content` field.")
    fields = masked_json(given, _clean)
    text = text_of(fields.get("content"))
    if len(text) > MAX_MESSAGE_CHARS:
        raise InvalidInput(f"The message is over {MAX_MESSAGE_CHARS:,} characters. Split it.")
    timestamp = given.get("timestamp")
    return Message(
        id=_short_field(fields, "id") or str(uuid4()),
        role=role,
        name=_short_field(fields, "name"),
        agent=_short_field(fields, "agent"),
        text=text,
        said_at=None if timestamp in (None, "") else timestamp_argument("The timestamp", timestamp),
        path=path and mask(storable(path)),
        fields=fields,
    )


def as_mapping(given: object) -> object:
    """One of LangChain's messages as `{role, content}`. Anything else stays as it is."""
    if not type(given).__module__.startswith("langchain_core.messages"):
        return given
    message: Any = given
    fields = message.model_dump(
        include={"role", "content", "id", "name", "tool_calls", "tool_call_id"}
    )
    role = message.type.removesuffix("MessageChunk").lower()
    return {"role": Role.named(role).value, "content": ""} | {k: v for k, v in fields.items() if v}


def text_of(content: object) -> str:
    """The words in a message's content: a string, or the text among a list of blocks."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise InvalidInput(f"A message's content is text or a list, not a {_kind(content)}.")
    parts = (block.get("text") if isinstance(block, Mapping) else block for block in content)
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def _clean(text: str) -> str:
    return without_injected(storable(text))


def _short_field(fields: dict[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if value is None or value == "":
        return None
    return text_argument(f"The message's {name}", str(value) if isinstance(value, int) else value)


def _kind(value: object) -> str:
    return type(value).__name__
