"""Letta agent files: each agent's messages, and its blocks as memories."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.items import (
    Event,
    Item,
    Problem,
    Remembered,
    keyword,
    mapping,
    mappings,
    said,
    string,
    words,
)

_WRAPPERS = ("user_message", "heartbeat", "login", "system_alert", "system_message")


def recognises(value: Any) -> bool:
    return {"agents", "blocks"} <= _decoded(value).keys()


def read(items: Iterable[Item], path: Path) -> Iterator[Event]:
    for item in items:
        if not recognises(item.value):
            yield Problem(item.place, "not an agent file; skipped")
            continue
        content = _decoded(item.value)
        saved_at = content.get("created_at")
        for agent in mappings(content["agents"]):
            name = string(agent.get("name")) or "letta"
            messages = mappings(agent.get("messages"))
            # Ids such as agent-0 and message-1 start again in every file.
            session = f"{name[:100]}-{messages[0].get('created_at') if messages else ''}"
            for message in messages:
                role, text = _spoken(message)
                at = message.get("created_at") or saved_at
                yield said(item.place, session, role, text, id=message.get("id"), at=at, agent=name)
        for block in mappings(content["blocks"]):
            label = string(block.get("label"))
            for paragraph in re.split(r"\n\s*\n", string(block.get("value"))):
                if paragraph.strip():
                    yield Remembered(
                        place=f"block {label}",
                        text=paragraph.strip(),
                        said_at=saved_at,
                        metadata={"letta": {"block": label}},
                    )


def _spoken(message: dict[str, Any]) -> tuple[str, str]:
    role, text = keyword(message.get("role")), words(message.get("content"))
    if role == "assistant":
        calls = (mapping(call.get("function")) for call in mappings(message.get("tool_calls")))
        sent = [_decoded(c.get("arguments")) for c in calls if c.get("name") == "send_message"]
        # Beside a tool call, an agent's text is its inner monologue.
        spoken = "\n".join(string(arguments.get("message")) for arguments in sent)
        return role, spoken if message.get("tool_calls") else text
    wrapper = _decoded(text)
    kind = keyword(wrapper.get("type"))
    # Letta's notices come as the user's too. Other JSON is something that the user pasted.
    if role == "user" and (kind in _WRAPPERS or (kind and "time" in wrapper)):
        return role, string(wrapper.get("message")) if kind == "user_message" else ""
    if role == "tool" and "status" in wrapper:
        return role, "" if wrapper.get("message") == "None" else string(wrapper.get("message"))
    return role, text if role in ("user", "tool") else ""


def _decoded(value: Any) -> dict[str, Any]:
    """An object, which Letta often encodes as JSON a second time."""
    try:
        return mapping(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}
