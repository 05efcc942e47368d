"""ChatGPT exports, where a conversation is a tree and only one path through it stood."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.branches import path_to
from keepwell.formats.items import (
    Event,
    Item,
    PassedOver,
    Problem,
    keyword,
    mapping,
    said,
    string,
    words,
)
from keepwell.formats.plain import session_of_file

AGENT = "chatgpt"

_SPOKEN_TYPES = ("text", "multimodal_text", "execution_output", "tether_quote")


def recognises(value: Any) -> bool:
    return isinstance(mapping(value).get("mapping"), dict)


def read(items: Iterable[Item], path: Path) -> Iterator[Event]:
    for item in items:
        if recognises(item.value):
            yield from _conversation(item.place, item.value, path)
        else:
            yield Problem(item.place, "not a conversation; skipped")


def _conversation(place: str, conversation: dict[str, Any], path: Path) -> Iterator[Event]:
    nodes = {name: mapping(node) for name, node in conversation["mapping"].items()}
    leaf = string(conversation.get("current_node"))
    if leaf not in nodes:
        leaf = next(reversed(nodes), "")
    standing = path_to(leaf, {name: string(node.get("parent")) for name, node in nodes.items()})
    yield from [PassedOver(place)] * (len(nodes) - len(standing))
    session = conversation.get("conversation_id") or conversation.get("id")
    at = conversation.get("create_time")
    for name in standing:
        message = mapping(nodes[name].get("message"))
        at = message.get("create_time") or at
        role, text = _spoken(message)
        own_session = session or f"{session_of_file(path)}-{standing[0][:100]}"
        yield said(place, own_session, role, text, id=name, at=at, agent=AGENT)


def _spoken(message: dict[str, Any]) -> tuple[str, str]:
    """Blank for tool calls, and for hidden messages such as custom instructions."""
    content = mapping(message.get("content"))
    role = keyword(mapping(message.get("author")).get("role"))
    is_hidden = mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    is_call = keyword(message.get("recipient") or "all") != "all"
    if is_hidden or is_call or role not in ("user", "assistant", "tool"):
        return "", ""
    if keyword(content.get("content_type", "text")) not in _SPOKEN_TYPES:
        return "", ""
    return role, words(content.get("parts") or content.get("text"))
