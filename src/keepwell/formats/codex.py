"""Codex CLI rollouts, which write most messages twice: as an event and as a response item."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.codex_actions import actions_in
from keepwell.formats.items import (
    Did,
    Event,
    JsonEntry,
    Problem,
    is_content,
    keyword,
    mapping,
    said,
    string,
    unreadable,
    words,
)
from keepwell.formats.plain import StableIds, session_of_file

AGENT = "codex"

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_ROLES = ("user", "assistant", "developer", "system")
_TAGS = (
    r"environment_context|user_instructions|skill|turn_aborted|subagent_notification"
    r"|user_shell_command|user_action|permissions instructions|recommended_plugins"
)
_AGENTS_HEADING = r"# AGENTS\.md(?: instructions(?: for [^\n]*)?)?\r?\n"
_INJECTED = re.compile(
    rf"^[ \t\ufeff]*(?:<({_TAGS})>(?:(?!<\1>).)*?</\1>[ \t]*)+"
    rf"|\A\s*{_AGENTS_HEADING}\s*<INSTRUCTIONS>.*?</INSTRUCTIONS>"
    r"|\A</?image(?: name=[^>\n]*)?>\Z",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
# Nothing says where such text ends. If a person typed it, its event has it too.
_INJECTED_TO_THE_END = re.compile(rf"\s*(?:{_AGENTS_HEADING}|<(?:{_TAGS})>\r?\n)")
_EDITOR_CONTEXT = re.compile(r"\A\s*(?:# .*?\n)?## My request for Codex:", re.DOTALL)
_EVENT_ROLES = {
    "user_message": "user",
    "usermessage": "user",
    "agent_message": "assistant",
    "agentmessage": "assistant",
}


def recognises(value: Any) -> bool:
    return keyword(mapping(value).get("type")) in _TYPES and "payload" in value


def abandoned(items: Iterable[JsonEntry]) -> set[int]:
    """The positions of the turns that the user rolled back."""
    prompts: list[int] = []
    rolled_back: set[int] = set()
    for position, (item, role, _) in enumerate(_once_each(items)):
        payload = mapping(mapping(item.value).get("payload"))
        if role == "user":
            prompts.append(position)
        elif keyword(payload.get("type")) == "thread_rolled_back":
            turns = payload.get("num_turns")
            if isinstance(turns, int) and turns > 0 and prompts:
                rolled_back.update(range(prompts[-turns:][0], position))
                del prompts[-turns:]
    return rolled_back


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    ids = StableIds()
    header: dict[str, Any] = {}
    for item, role, text in _once_each(items):
        entry = mapping(item.value)
        if not keyword(entry.get("type")):
            yield Problem(item.place, "not a rollout entry; skipped")
            continue
        if _is_malformed(entry):
            yield unreadable(item.place)
            continue
        if keyword(entry["type"]) == "session_meta" and not header:
            header = mapping(entry.get("payload"))
        if role == "user" and "subagent" in mapping(header.get("source")):
            role = "assistant"  # A subagent's prompt is its parent agent's words.
        session = str(header.get("id") or session_of_file(path))
        at, folder = entry.get("timestamp"), string(header.get("cwd")) or None
        id = text and ids.next(role, text, at)
        yield said(item.place, session, role, text, id=id, at=at, agent=AGENT, folder=folder)
        branch = string(mapping(header.get("git")).get("branch")) or None
        for action in actions_in(mapping(entry.get("payload"))):
            yield Did(item.place, session, action, folder, at, AGENT, branch)


def _once_each(items: Iterable[JsonEntry]) -> Iterator[tuple[JsonEntry, str, str]]:
    """Each item with its role and text, which are blank for the second copy of a message."""
    # Prompts that were queued put a few messages between the two copies of one.
    unmatched: deque[tuple[str, str, bool]] = deque(maxlen=4)
    for item in items:
        entry = mapping(item.value)
        role, text = _spoken(entry)
        letters, is_event = "".join(text.split()), keyword(entry.get("type")) == "event_msg"
        if not letters:
            role = text = ""
        elif (other_copy := (role, letters, not is_event)) in unmatched:
            role = text = ""
            unmatched.remove(other_copy)
        elif role in ("user", "assistant"):
            unmatched.append((role, letters, is_event))
        yield item, role, text


def _is_malformed(entry: dict[str, Any]) -> bool:
    payload = mapping(entry.get("payload"))
    kind = keyword(payload.get("type"))
    if kind == "message":
        return keyword(payload.get("role")) not in _ROLES or not is_content(payload.get("content"))
    if kind == "user_message":
        return not is_content(payload.get("message", payload.get("content")))
    is_speech = keyword(payload.get("role")) == "user"
    return keyword(entry["type"]) in ("response_item", "event_msg") and (is_speech or not kind)


def _spoken(entry: dict[str, Any]) -> tuple[str, str]:
    payload = mapping(entry.get("payload"))
    outer, kind = keyword(entry.get("type")), keyword(payload.get("type"))
    role, content = "", None
    if outer == "compacted":
        role, content = "summary", payload.get("message")
    elif outer == "event_msg":
        event = mapping(payload.get("item")) if kind == "item_completed" else payload
        role = _EVENT_ROLES.get(keyword(event.get("type")), "")
        content = event.get("message") or event.get("content")
    elif kind == "message" and keyword(payload.get("role")) in ("user", "assistant"):
        role, content = keyword(payload["role"]), payload.get("content")
    elif kind.endswith("call_output") or kind == "tool_result":
        role, content = (
            "tool",
            payload.get("output") or mapping(payload.get("result")).get("stdout"),
        )
    if role != "user":
        return role, words(content) if role else ""
    blocks = content if isinstance(content, list) else [content]
    parts = [_INJECTED.sub("", words(block)) for block in blocks]
    if outer != "event_msg":
        parts = [part for part in parts if not _INJECTED_TO_THE_END.match(part)]
    return role, _EDITOR_CONTEXT.sub("", "\n".join(filter(None, parts))).strip()
