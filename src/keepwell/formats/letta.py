"""Letta agent files: each agent's messages, and its blocks as memories."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.fields import DECODER
from keepwell.formats.items import (
    Event,
    JsonEntry,
    Problem,
    Remembered,
    is_content,
    keyword,
    mapping,
    mappings,
    said,
    string,
    unreadable,
    words,
)
from keepwell.formats.salvage import Piece, opened

_ROLES = ("user", "assistant", "tool", "system", "approval", "summary")
_WRAPPERS = ("user_message", "heartbeat", "login", "system_alert", "system_message")


def recognises(value: Any) -> bool:
    return "agents" in mapping(value) and "blocks" in value


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    for item in items:
        if not recognises(item.value):
            yield Problem(item.place, "not an agent file; skipped")
            continue
        saved_at = item.value.get("created_at")
        for agent in _listed(item.value["agents"]):
            yield from _conversation(item.place, agent, saved_at)
        for number, block in enumerate(_listed(item.value["blocks"]), 1):
            label = string(mapping(block).get("label"))
            if not isinstance(mapping(block).get("value"), str):
                yield Problem(f"block {label or number}", "a block without text; skipped")
                continue
            for paragraph in filter(str.strip, re.split(r"\n\s*\n", block["value"])):
                yield Remembered(
                    place=f"block {label}",
                    text=paragraph.strip(),
                    said_at=saved_at,
                    metadata={"letta": {"block": label}},
                )


def rebuilt(pieces: list[Piece]) -> list[dict[str, Any]]:
    """The agent file in damaged text, of its whole agents, messages and blocks."""
    if not any(p.field == "agents" or any(map(_is_block, mappings(p.value))) for p in pieces):
        return []
    agents: list[dict[str, Any]] = []
    blocks: list[Any] = []
    name = saved_at = None
    for piece in opened(pieces, lambda value: _is_message(value) or _is_block(value)):
        value = piece.value
        if piece.field == "messages" or (_is_message(value) and not agents):
            agents.append({"name": name, "messages": []})
            name = None
        if _is_message(value):
            agents[-1]["messages"].append(value)
        elif _is_block(value):
            blocks.append(value)
        elif piece.field == "name":
            name = name or string(value)
        elif piece.field == "createdat":
            saved_at = string(value)
            if agents and not agents[-1]["messages"]:  # The first one's time names the session.
                agents[-1]["messages"].append({"role": "system", "created_at": saved_at})
    content = {"agents": agents, "blocks": blocks, "created_at": saved_at}
    return [content] if agents or blocks else []


def _is_message(value: Any) -> bool:
    return "role" in mapping(value) and "content" in value


def _is_block(value: Any) -> bool:
    return "label" in mapping(value) and "value" in value


def _conversation(place: str, agent: object, saved_at: object) -> Iterator[Event]:
    if not isinstance(agent, dict):
        yield Problem(place, "not an agent; skipped")
        return
    name = string(agent.get("name"))[:100] or "letta"
    messages = [mapping(message) for message in _listed(agent.get("messages"))]
    # Ids such as agent-0 and message-1 start again in every file.
    session = f"{name}-{messages[0].get('created_at') if messages else ''}"
    for number, message in enumerate(messages, 1):
        own_place, role = f"{place}, message {number}", keyword(message.get("role"))
        if role not in _ROLES or (role == "user" and not is_content(message.get("content"))):
            yield unreadable(own_place)
            continue
        at = message.get("created_at") or saved_at
        yield said(own_place, session, *_spoken(message), id=message.get("id"), at=at, agent=name)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _spoken(message: dict[str, Any]) -> tuple[str, str]:
    role, text = keyword(message.get("role")), words(message.get("content"))
    if role == "assistant":
        calls = (mapping(call.get("function")) for call in mappings(message.get("tool_calls")))
        sent = [
            _decoded(c.get("arguments")) for c in calls if keyword(c.get("name")) == "send_message"
        ]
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
        return mapping(DECODER.decode(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}
