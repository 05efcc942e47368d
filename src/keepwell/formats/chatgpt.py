"""ChatGPT exports, where a conversation is a tree and only one path through it stood."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.branches import path_to
from keepwell.formats.fields import Fields
from keepwell.formats.items import (
    Event,
    JsonEntry,
    PassedOver,
    Problem,
    is_content,
    keyword,
    mapping,
    said,
    string,
    unreadable,
    words,
)
from keepwell.formats.plain import session_of_file
from keepwell.formats.salvage import BROKEN, Piece, opened

AGENT = "chatgpt"

_ROLES = ("user", "assistant", "tool", "system", "developer")
_SPOKEN_TYPES = ("text", "multimodal_text", "execution_output", "tether_quote")


def recognises(value: Any) -> bool:
    return isinstance(mapping(value).get("mapping"), dict)


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    for item in items:
        if recognises(item.value):
            yield from _conversation(item.place, item.value, path)
        else:
            yield Problem(item.place, "not a conversation; skipped")


def rebuilt(pieces: list[Piece]) -> list[dict[str, Any]]:
    """The conversations in damaged text. A broken node stays as a link without a message."""
    conversations: list[dict[str, Any]] = []
    own: dict[str, Any] = {}
    broken = ""
    for piece in opened(pieces, _is_node):
        name, value = piece
        if piece.field == "mapping" or (_is_node(value) and not own):
            own = {"mapping": {}}
            conversations.append(own)
        if not own or piece.field == "mapping":
            continue
        if _is_node(value):
            own["mapping"][name], broken = value, ""
            own.pop("id", None)  # That was a broken node's. The conversation's comes last.
        elif piece.field == "parent" and broken:
            own["mapping"][broken], broken = {"parent": value}, ""
            own.pop("id", None)
        elif value is BROKEN or "message" in mapping(value):
            broken = broken or name
        elif piece.field in ("currentnode", "conversationid", "id"):
            own[piece.field] = value
    return [Fields(one) for one in conversations if one["mapping"]]


def _is_node(value: Any) -> bool:
    """A node that has lost its closing brace holds the nodes after it, and is not one itself."""
    if "parent" not in mapping(value) or "message" not in value:
        return False
    return not any("parent" in mapping(part) for part in value.values())


def _conversation(place: str, conversation: dict[str, Any], path: Path) -> Iterator[Event]:
    nodes = conversation["mapping"]
    standing, is_unbroken = _standing(nodes, string(conversation.get("current_node")))
    left_out = len(nodes.keys() - standing)
    if left_out and not is_unbroken:
        yield Problem(place, f"{left_out} messages are cut off from their conversation; skipped")
    else:
        yield from [PassedOver(place)] * left_out
    session = conversation.get("conversation_id") or conversation.get("id")
    at = conversation.get("create_time")
    for name in standing:
        node = nodes.get(name, {})
        message = mapping(node).get("message") if isinstance(node, dict) else node or ""
        at = mapping(message).get("create_time") or at
        if message is None:
            yield PassedOver(place)
        elif spoken := _spoken(mapping(message)):
            own_session = session or f"{session_of_file(path)}-{standing[0][:100]}"
            yield said(place, own_session, *spoken, id=name, at=at, agent=AGENT)
        else:
            yield unreadable(f"{place}, message {name[:100]}")


def _standing(nodes: dict[str, Any], leaf: str) -> tuple[list[str], bool]:
    """The path to `leaf`, or without one to the latest reply; and whether it starts at a root."""
    parent_of = {name: string(mapping(node).get("parent")) for name, node in nodes.items()}
    last_child = {parent: name for name, parent in parent_of.items()}
    for name, node in nodes.items():
        children = mapping(node).get("children")
        for child in filter(string, children if isinstance(children, list) else ()):
            parent_of[child] = parent_of.get(child) or name  # A link across a broken node.
            last_child[name] = child
    if leaf not in parent_of:
        root = next((name for name in nodes if parent_of[name] not in parent_of), "")
        downwards = {name: last_child.get(name, "") for name in parent_of}
        leaf = next(iter(path_to(root, downwards)), "")
    path = path_to(leaf, parent_of)
    return path, bool(path) and not parent_of[path[0]] and isinstance(nodes[path[0]], dict)


def _spoken(message: dict[str, Any]) -> tuple[str, str] | None:
    """Blank for tool calls and hidden messages, such as custom instructions. None if malformed."""
    content = message.get("content")
    role = keyword(mapping(message.get("author")).get("role"))
    if role not in _ROLES or not isinstance(content, dict):
        return None
    is_hidden = mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    is_call = keyword(message.get("recipient") or "all") != "all"
    is_spoken = keyword(content.get("content_type", "text")) in _SPOKEN_TYPES
    if is_hidden or is_call or not is_spoken or role in ("system", "developer"):
        return "", ""
    parts = content.get("parts") or content.get("text") or ""
    return (role, words(parts)) if is_content(parts) else None
