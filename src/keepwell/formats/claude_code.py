"""Claude Code transcripts, where a `user` entry is often not the human."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepwell.formats.branches import TreeEntry, parent_in, rewound
from keepwell.formats.claude_code_actions import actions_in
from keepwell.formats.claude_code_answers import UserWords
from keepwell.formats.fields import Fields
from keepwell.formats.items import (
    Did,
    Event,
    JsonEntry,
    PassedOver,
    Problem,
    Said,
    is_content,
    keyword,
    mapping,
    mappings,
    string,
    words,
)
from keepwell.formats.plain import StableIds, session_of_file

AGENT = "claude-code"

_HARNESS_TAGS = (
    r"system-reminder|command-(?:name|message|args|contents)|local-command-(?:stdout|stderr|caveat)"
    r"|bash-(?:input|stdout|stderr)|task-notification|ide_(?:opened_file|selection|diagnostics)"
    r"|user-prompt-submit-hook"
)
# An unclosed tag is the harness's only at the very start. Elsewhere someone is mentioning it.
_HARNESS_TEXT = re.compile(
    rf"<({_HARNESS_TAGS})>(?:(?!<\1>).)*?</\1>|\A<(?:{_HARNESS_TAGS})>\n.*"
    r"|\A\[Request interrupted[^\]\n]*\]",
    re.DOTALL,
)
_MACHINE_PREFIXES = ("[Request interrupted", "Stop hook feedback:", "Caveat: The messages below")
_SUMMARY_PREFIX = "This session is being continued from a previous conversation"


def recognises(value: Any) -> bool:
    if not isinstance(value, dict) or "role" in value:
        return False
    if keyword(value.get("type")) in ("user", "assistant"):
        return "message" in value
    return "type" in value and any(name in value for name in ("parentUuid", "leafUuid", "snapshot"))


def abandoned(items: Iterable[JsonEntry]) -> set[int]:
    """The positions of the entries that a rewind left behind."""
    return rewound(_nodes(items))


def _nodes(items: Iterable[JsonEntry]) -> Iterator[TreeEntry]:
    prompts: Counter[str] = Counter()
    for item in items:
        node = _node(mapping(item.value))
        # Later on, a prompt without a parent may be a lost link, and too much would go with it.
        is_late_start = node.parent == "" and prompts[node.session] > 1
        yield node._replace(parent=None) if is_late_start else node
        prompts[node.session] += node.is_choice


def _node(entry: dict[str, Any]) -> TreeEntry:
    kind = keyword(entry.get("type"))
    roles = {role for role, text in _parts(entry) or () if text} if kind == "user" else set()
    blocks = mappings(mapping(entry.get("message")).get("content"))
    is_result = any(keyword(block.get("type")) == "tool_result" for block in blocks)
    is_main = kind in ("user", "assistant") and not is_result and not entry.get("isSidechain")
    # A compaction or a slash command may have no parent either, but it takes nothing back.
    is_prompt = is_main and "user" in roles
    return TreeEntry(
        string(entry.get("uuid")),
        parent_in(entry, "parentUuid", may_start=is_prompt),
        string(entry.get("sessionId")),
        is_choice=is_prompt,
        is_reply=is_main and kind == "assistant",
    )


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    """The turns of a transcript, each under the role of whoever really wrote it."""
    ids, user_words = StableIds(), UserWords()
    session = session_of_file(path)
    folder: str | None = None
    for item in items:
        entry = item.value
        if not isinstance(entry, dict) or not isinstance(entry.get("type"), str):
            yield Problem(item.place, "not a transcript entry; skipped")
            continue
        session = str(entry.get("sessionId") or session)
        # The folder where it began, so that a `cd` does not split a conversation in two.
        if folder is None and isinstance(entry.get("cwd"), str):
            folder = entry["cwd"] or None
        parts = _parts(entry)
        if parts is None:
            yield Problem(
                item.place, f"this {entry['type']} entry has no readable message; skipped"
            )
            continue
        turns = [(role, text, "") for role, text in parts if text.strip()]
        turns += user_words.of(entry)
        if not turns:
            yield PassedOver(item.place)
        for role, text, suffix in turns:
            id = entry.get("uuid") or ids.next(session, role, text)
            message = {
                "role": role,
                "content": text,
                "id": f"{id}{suffix}" if suffix else id,
                "timestamp": entry.get("timestamp"),
                "agent": AGENT,
            }
            yield Said(item.place, session, message, folder)
        for action in actions_in(entry):
            action = replace(action, folder=string(entry.get("cwd")) or None)
            at, branch = entry.get("timestamp"), string(entry.get("gitBranch")) or None
            yield Did(item.place, session, action, folder, at, AGENT, branch)


def _parts(entry: dict[str, Any]) -> list[tuple[str, str]] | None:
    """The roles and texts in an entry; None if it should have had content and has none."""
    kind = keyword(entry["type"])
    if kind == "attachment":
        return _queued_prompt(entry)
    if kind not in ("user", "assistant"):
        # Some bookkeeping holds copies of messages, but only a turn has an id of its own.
        is_speech = keyword(mapping(entry.get("message")).get("role")) == "user"
        return None if is_speech and "uuid" in entry else []
    message = entry.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    if not is_content(content):
        return None
    if kind == "assistant":
        return [] if entry.get("isApiErrorMessage") else [("assistant", words(content))]
    results = [
        ("tool", _without_harness(words(block.get("content"))))
        for block in mappings(content)
        if keyword(block.get("type")) == "tool_result"
    ]
    return [*results, *_prompt(entry, words(content))]


def _queued_prompt(entry: dict[str, Any]) -> list[tuple[str, str]]:
    """What was typed while the agent worked. Other attachments are injected text."""
    queued = entry.get("attachment")
    if not isinstance(queued, dict) or keyword(queued.get("type")) != "queued_command":
        return []
    if keyword(queued.get("commandMode", "prompt")) != "prompt":
        return []
    return _prompt(Fields({**entry, **queued}), words(queued.get("prompt")))


def _prompt(entry: dict[str, Any], text: str) -> list[tuple[str, str]]:
    text = _without_harness(text)
    if entry.get("isCompactSummary") or text.startswith(_SUMMARY_PREFIX):
        return [("summary", text)]
    if entry.get("isMeta") or text.startswith(_MACHINE_PREFIXES):
        return []
    if entry.get("isSidechain"):  # A subagent's prompt is its parent agent's words.
        return [("assistant", text)]
    origin = entry.get("origin")
    is_human = not isinstance(origin, dict) or keyword(origin.get("kind", "human")) == "human"
    return [("user" if is_human and "toolUseResult" not in entry else "other", text)]


def _without_harness(text: str) -> str:
    return _HARNESS_TEXT.sub("", text).strip()
