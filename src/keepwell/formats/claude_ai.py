"""Claude.ai exports."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.branches import path_to, rewound
from keepwell.formats.items import (
    Event,
    Item,
    PassedOver,
    Problem,
    mapping,
    mappings,
    said,
    string,
    words,
)
from keepwell.formats.plain import StableIds, session_of_file

AGENT = "claude.ai"


def recognises(value: Any) -> bool:
    return isinstance(mapping(value).get("chat_messages"), list)


def read(items: Iterable[Item], path: Path) -> Iterator[Event]:
    ids = StableIds()
    for item in items:
        if not recognises(item.value):
            yield Problem(item.place, "not a conversation; skipped")
            continue
        conversation = item.value
        session = conversation.get("uuid") or session_of_file(path)
        standing = _standing(conversation)
        yield from [PassedOver(item.place)] * (len(conversation["chat_messages"]) - len(standing))
        for message in standing:
            role = "user" if _is_prompt(message) else "assistant"
            text = words(message.get("content")) or string(message.get("text"))
            own_id = message.get("uuid") or ids.next(session, role, text)
            at = message.get("created_at") or conversation.get("created_at")
            yield said(item.place, session, role, text, id=own_id, at=at, agent=AGENT)
            for attachment in mappings(message.get("attachments")):  # Not the user's own words.
                pasted = string(attachment.get("extracted_content"))
                yield said(item.place, session, "tool", pasted, id=own_id, at=at, agent=AGENT)


def _standing(conversation: dict[str, Any]) -> list[dict[str, Any]]:
    messages = mappings(conversation["chat_messages"])
    tree = [
        (string(m.get("uuid")), string(m.get("parent_message_uuid")), _is_prompt(m))
        for m in messages
    ]
    parent_of = {own_id: parent for own_id, parent, _ in tree if parent}
    if kept := set(path_to(string(conversation.get("current_leaf_message_uuid")), parent_of)):
        return [message for message in messages if string(message.get("uuid")) in kept]
    abandoned = rewound(tree)
    return [message for position, message in enumerate(messages) if position not in abandoned]


def _is_prompt(message: dict[str, Any]) -> bool:
    return string(message.get("sender")).lower() in ("human", "user")
