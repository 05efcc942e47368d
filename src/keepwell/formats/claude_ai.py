"""Claude.ai exports."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.branches import TreeEntry, parent_in, path_to, rewound
from keepwell.formats.fields import Fields
from keepwell.formats.items import (
    Event,
    JsonEntry,
    PassedOver,
    Problem,
    is_content,
    keyword,
    mapping,
    mappings,
    said,
    string,
    unreadable,
    words,
)
from keepwell.formats.plain import StableIds, session_of_file
from keepwell.formats.salvage import BROKEN, Piece, opened

AGENT = "claude.ai"

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}
_LINKS = ("uuid", "parentmessageuuid")


def recognises(value: Any) -> bool:
    return isinstance(mapping(value).get("chat_messages"), list)


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    ids = StableIds()
    for item in items:
        if not recognises(item.value):
            yield Problem(item.place, "not a conversation; skipped")
            continue
        conversation = item.value
        session = conversation.get("uuid") or session_of_file(path)
        messages = [mapping(message) for message in conversation["chat_messages"]]
        abandoned = _abandoned(messages, string(conversation.get("current_leaf_message_uuid")))
        for position, message in enumerate(messages):
            place = f"{item.place}, message {position + 1}"
            role = _ROLES.get(keyword(message.get("sender")))
            if position in abandoned or message.get("text") is BROKEN:
                yield PassedOver(place)
                continue
            if not role or not (
                is_content(message.get("content")) or is_content(message.get("text"))
            ):
                yield unreadable(place)
                continue
            text = words(message.get("content")) or words(message.get("text"))
            own_id = message.get("uuid") or ids.next(session, role, text)
            at = message.get("created_at") or conversation.get("created_at")
            yield said(place, session, role, text, id=own_id, at=at, agent=AGENT)
            for attachment in mappings(message.get("attachments")):  # Not the user's own words.
                pasted = string(attachment.get("extracted_content"))
                yield said(place, session, "tool", pasted, id=own_id, at=at, agent=AGENT)


def rebuilt(pieces: list[Piece]) -> list[dict[str, Any]]:
    """The conversations in damaged text. A broken message stays as a link without words."""
    conversations: list[dict[str, Any]] = []
    messages: list[Any] | None = None
    loose: dict[str, Any] = {}
    for piece in opened(pieces, _is_message):
        is_message = _is_message(piece.value)
        if piece.field == "chatmessages" or (is_message and messages is None):
            messages = []
            conversations.append(Fields(loose, chat_messages=messages))
            loose = {}
        if is_message and messages is not None:
            messages.append(piece.value)
            loose = {}
        elif isinstance(piece.value, str):
            loose[piece.field] = piece.value
            if messages is not None and loose.keys() >= {*_LINKS}:
                messages.append(Fields({name: loose.pop(name) for name in _LINKS}, text=BROKEN))
    return [one for one in conversations if one["chat_messages"]]


def _is_message(value: Any) -> bool:
    return "sender" in mapping(value)


def _node(message: dict[str, Any]) -> TreeEntry:
    is_prompt = _ROLES.get(keyword(message.get("sender"))) == "user"
    parent = parent_in(message, "parent_message_uuid", may_start=is_prompt)
    return TreeEntry(string(message.get("uuid")), parent)


def _abandoned(messages: list[dict[str, Any]], leaf: str) -> set[int]:
    """The positions off the path to `leaf`. Where that is not known, the latest branch stood."""
    links = [(string(m.get("uuid")), string(m.get("parent_message_uuid"))) for m in messages]
    parent_of = {own_id: parent for own_id, parent in links if own_id}
    if not any(parent_of.values()) or not (path := path_to(leaf, parent_of)):
        return rewound(map(_node, messages))
    kept = {*path, ""}
    # A path that breaks off says nothing about the messages before it.
    known_from = links.index((path[0], parent_of[path[0]])) if parent_of[path[0]] else 0
    abandoned = rewound(map(_node, messages)) if known_from else set()
    return {
        position
        for position, (own_id, _) in enumerate(links)
        if own_id not in kept and (position >= known_from or position in abandoned)
    }
