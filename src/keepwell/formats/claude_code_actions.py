"""The tool calls in an entry of a Claude Code transcript."""

import re
from collections.abc import Iterator
from typing import Any

from keepwell.domain.action import SLASH_COMMAND, Action
from keepwell.formats.actions import called, finished
from keepwell.formats.items import keyword, mapping, mappings, words

# A skill or a custom command. Built-in ones, such as /clear, start with their name instead.
_SLASH_COMMAND = re.compile(
    r"\s{0,20}<command-message>[^<]{0,300}</command-message>\s{0,20}"
    r"<command-name>/?([^<]{1,200})</command-name>(?:\s{0,20}<command-args>([^<]{0,5000}))?"
)


def actions_in(entry: dict[str, Any]) -> Iterator[Action]:
    if keyword(entry.get("type")) == "progress":  # What a subagent does, as its parent sees it.
        entry = mapping(mapping(entry.get("data")).get("message"))
    content = mapping(entry.get("message")).get("content")
    for block in mappings(content):
        kind = keyword(block.get("type"))
        if kind == "tool_use" and block.get("id"):
            yield called(block["id"], block.get("name"), block.get("input"))
        elif kind == "tool_result" and block.get("tool_use_id"):
            output = words(block.get("content"))
            yield finished(block["tool_use_id"], output, failed=block.get("is_error") is True)
    is_prompt = keyword(entry.get("type")) == "user" and not entry.get("isSidechain")
    if is_prompt and entry.get("uuid") and (typed := _SLASH_COMMAND.match(words(content))):
        command = f"/{typed[1]} {typed[2] or ''}".strip()
        yield Action(id=str(entry["uuid"]), tool=SLASH_COMMAND, command=command)
