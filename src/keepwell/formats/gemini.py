"""Gemini CLI chats: a log that repeats a message each time it changes, or one older document."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.domain.action import Action
from keepwell.formats.actions import called, finished
from keepwell.formats.items import (
    Did,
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

AGENT = "gemini"

_ROLES = {"user": "user", "gemini": "assistant"}
_ENDED = ("success", "error", "cancelled")
_INJECTED = re.compile(r"<(hook_context|session_context)>(?:(?!<\1>).)*?(?:</\1>|\Z)", re.DOTALL)
_ATTACHED_FILES = "--- Content from referenced files ---"
_MACHINE_PROMPTS = ("Please continue.", "System: Please continue.")
_SHELL_MODE = "I ran the following shell command:"
_FRAMING = re.compile(r"^(?:</?untrusted_context>$|Output: |Process Group PGID: .*)", re.MULTILINE)
_FAILED = re.compile(r"^Exit Code: [1-9]\d{0,8}$", re.MULTILINE)


def recognises(value: Any) -> bool:
    if isinstance(value, list):  # logs.json, which repeats the prompts of the chats beside it.
        return any({"sessionId", "messageId", "message"} <= one.keys() for one in mappings(value))
    entry = mapping(value)
    return ("sessionId" in entry and "projectHash" in entry) or entry.get("type") == "gemini"


def abandoned(items: Iterable[JsonEntry]) -> set[int]:
    """The positions of the entries that a rewind took back."""
    first_at: dict[str, int] = {}
    rewound: set[int] = set()
    for position, item in enumerate(items):
        entry = mapping(item.value)
        if id := string(entry.get("id")):
            first_at.setdefault(id, position)
        if (target := string(entry.get("$rewindTo"))) in first_at:
            rewound.update(range(first_at.pop(target), position))
    return rewound


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    ids = StableIds()
    seen: set[object] = set()
    header: dict[str, Any] = {}
    folder = _project_root(path)
    for item in items:
        if not isinstance(item.value, dict | list):
            yield Problem(item.place, "not a chat entry; skipped")
            continue
        entry = mapping(item.value)
        if "sessionId" in entry:
            header = entry
        session = str(header.get("sessionId") or session_of_file(path))
        listed = entry.get("messages") or mapping(entry.get("$set")).get("messages")
        for message in mappings(listed) or [entry]:
            role, at = _ROLES.get(keyword(message.get("type"))), message.get("timestamp")
            if role is None:
                yield PassedOver(item.place)
                continue
            if not is_content(message.get("content")):
                yield unreadable(item.place)
                continue
            role, text = _spoken(role, message, header.get("kind") == "subagent")
            parts = [(string(message.get("id")) or ids.next(role, text, at), role, text)]
            actions: list[Action] = []
            for call in mappings(message.get("toolCalls")):
                id = string(call.get("id")) or f"{parts[0][0]}:{len(actions)}"
                actions.append(called(id, call.get("name"), call.get("args")))
                if call.get("status") in _ENDED:
                    output = _output(call)
                    failed = call["status"] != "success" or bool(_FAILED.search(output))
                    actions.append(finished(id, output, failed=failed))
                    parts.append((id, "tool", output))
            for id, role, text in parts:
                if id not in seen and text:
                    seen.add(id)
                    yield said(
                        item.place, session, role, text, id=id, at=at, agent=AGENT, folder=folder
                    )
            yield from (Did(item.place, session, one, folder, at, AGENT) for one in actions)


def typed(prompt: str) -> str:
    """A prompt without what hooks, `@path` and Gemini CLI itself have added."""
    text = _INJECTED.sub("", prompt.partition(_ATTACHED_FILES)[0]).strip()
    return "" if text in _MACHINE_PROMPTS or text.startswith(_SHELL_MODE) else text


def _spoken(role: str, message: dict[str, Any], is_subagent: bool) -> tuple[str, str]:
    content = message.get("displayContent") or message["content"]
    if isinstance(content, list):
        content = [part for part in content if not mapping(part).get("thought")]
    text = words(content)
    if role == "assistant":
        return role, text
    if "<state_snapshot>" in text:
        return "summary", text
    return "assistant" if is_subagent else role, typed(text)


def _output(call: dict[str, Any]) -> str:
    responses = (
        mapping(mapping(part.get("functionResponse")).get("response"))
        for part in mappings(call.get("result"))
    )
    text = "\n".join(string(one.get("output") or one.get("error")) for one in responses)
    return _FRAMING.sub("", text).strip()


def _project_root(path: Path) -> str | None:
    """A chat names no folder, but a file above its `chats` folder does."""
    for parent in path.parents[:2]:
        if parent.name == "chats":
            with suppress(OSError):
                return (parent.parent / ".project_root").read_text(errors="replace").strip() or None
    return None
