"""OpenClaw sessions. Its SQLite store holds the same entries as its older JSON Lines files."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.domain.action import Action
from keepwell.formats.actions import called, finished
from keepwell.formats.branches import TreeEntry, parent_in, rewound
from keepwell.formats.items import (
    Did,
    Event,
    JsonEntry,
    Problem,
    Said,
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

AGENT = "openclaw"

_ROLES = {"user": "user", "assistant": "assistant", "toolresult": "tool", "tool": "tool"}
_HARNESS_ROLES = ("system", "custom", "bashexecution", "branchsummary", "compactionsummary")
_MACHINE_PROMPT = re.compile(
    r"Read HEARTBEAT\.md|\[cron:|\[OpenClaw heartbeat|Pre-compaction memory flush"
    r"|A new session was started via"
)
_SILENT_REPLIES = ("HEARTBEAT_OK", "NO_REPLY")
# What the gateway puts around a person's message: metadata, system notices and the time.
_ENVELOPE = re.compile(
    r"^[^\n]{0,60}\(untrusted[^\n]{0,60}\):\n```json\n.{0,20000}?\n```"
    r"|^System: \[[^\n]*|^\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d [^\]\n]{0,30}\] ",
    re.DOTALL | re.MULTILINE,
)
_METADATA = re.compile(
    r"^(?:Conversation info|Sender) \(untrusted metadata\):\n```json\n([^`]{1,20000})```", re.M
)
_GROUP_FIELDS = ("is_group_chat", "group_subject", "group_channel", "group_space")
# What another agent told this one.
_BRIEF = re.compile(r"\[(?:Subagent (?:Context|Task)|Inter-session message)\]")


def recognises(value: Any) -> bool:
    entry = mapping(value)
    if keyword(entry.get("type")) == "session":
        return "id" in entry and "version" in entry
    return keyword(entry.get("type")) == "message" and "role" in mapping(entry.get("message"))


def abandoned(items: Iterable[JsonEntry]) -> set[int]:
    return rewound(_nodes(mapping(item.value) for item in items))


def _nodes(entries: Iterable[dict[str, Any]]) -> Iterator[TreeEntry]:
    session = ""
    for entry in entries:
        kind, own_id = keyword(entry.get("type")), string(entry.get("id"))
        role = _ROLES.get(keyword(mapping(entry.get("message")).get("role")))
        if kind == "session":
            session = own_id
        may_start = role in ("user", None) and kind != "compaction"
        yield TreeEntry(
            own_id,
            parent_in(entry, "parentId", may_start=may_start),
            session,
            is_choice=_spoken(entry)[0] == "user" or kind == "branch_summary",
            is_reply=role == "assistant",
        )


def read(items: Iterable[JsonEntry], path: Path, session: str | None = None) -> Iterator[Event]:
    ids = StableIds()
    header: dict[str, Any] = {}
    for item in items:
        entry = mapping(item.value)
        if not (kind := keyword(entry.get("type"))):
            yield Problem(item.place, "not a session entry; skipped")
            continue
        if _is_malformed(kind, mapping(entry.get("message"))):
            yield unreadable(item.place)
            continue
        if kind == "session":
            header = entry
        message = mapping(entry.get("message"))
        own_session = str(header.get("id") or session or session_of_file(path))
        at, folder = entry.get("timestamp") or message.get("timestamp"), string(header.get("cwd"))
        role, text = _spoken(entry)
        id = entry.get("id") or ids.next(role, text)
        role, name = _speaker(text, message) if role == "user" else (role, "")
        turn = said(
            item.place, own_session, role, text, id=id, at=at, agent=AGENT, folder=folder or None
        )
        if name and isinstance(turn, Said):
            turn.message["name"] = name
        yield turn
        for action in _actions(message):
            yield Did(item.place, own_session, action, folder or None, at, AGENT)


def _speaker(text: str, message: dict[str, Any]) -> tuple[str, str]:
    """The role and name behind a `user` message. In a group, only a mark shows the owner."""
    if _BRIEF.match(text):
        return "system", ""
    about: dict[str, Any] = {}
    for block in _METADATA.findall(words(message.get("content"))):
        with suppress(ValueError, RecursionError):
            about = mapping(json.loads(block)) | about
    is_group = any(about.get(field) for field in _GROUP_FIELDS)
    is_direct = not is_group and about.get("chat_type") not in ("group", "channel")
    if mapping(message.get("__openclaw")).get("senderIsOwner", is_direct):
        return "user", ""
    name = string(about.get("name")) or string(about.get("sender")) or "someone else"
    return "other", name[:100]


def _actions(message: dict[str, Any]) -> Iterator[Action]:
    for block in mappings(message.get("content")):
        if keyword(block.get("type")) == "toolcall" and block.get("id"):
            yield called(block["id"], block.get("name"), block.get("arguments"))
    if id := message.get("toolCallId"):
        failed = message.get("isError") or mapping(message.get("details")).get("exitCode")
        yield finished(id, words(message.get("content")), failed=bool(failed))


def _is_malformed(kind: str, message: dict[str, Any]) -> bool:
    role = keyword(message.get("role"))
    if kind != "message":
        return role == "user"
    if role in _ROLES:
        return not is_content(message.get("content"))
    return role not in _HARNESS_ROLES


def _spoken(entry: dict[str, Any]) -> tuple[str, str]:
    kind = keyword(entry.get("type"))
    if kind == "compaction":
        return "summary", string(entry.get("summary"))
    message = mapping(entry.get("message"))
    role = _ROLES.get(keyword(message.get("role")), "")
    # A delivery mirror repeats what was sent to a chat channel.
    if kind != "message" or not role or keyword(message.get("model")) == "delivery-mirror":
        return "", ""
    text = words(message.get("content"))
    if role == "user":
        text = _ENVELOPE.sub("", text).strip()
    is_routine = _MACHINE_PROMPT.match(text) if role == "user" else text.strip() in _SILENT_REPLIES
    return ("", "") if is_routine else (role, text)
