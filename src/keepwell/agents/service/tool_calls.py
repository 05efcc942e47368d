"""Any agent's tool call, in the shapes that `precedents` reads, and calls that pose as the user."""

import re
import shlex
from typing import Any

from keepwell.agents.event import Event
from keepwell.agents.hook.prompts import COMMAND
from keepwell.formats.actions import called
from keepwell.formats.fields import Fields
from keepwell.formats.items import string
from keepwell.language.shell import shell_commands

_PATCH_PART = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_MOST_FILES = 20
# The commands that put a record in or out of force as the user, or change who may.
_USERS_ACTS = {
    *("remember", "approve", "reject", "revoke", "restore", "confirm", "edit", "review"),
    *("correct", "undo", "erase", "ingest", "import", "policy", "judge", "hook", "uninstall"),
    *("remember-many", "restore-backup", "recheck", "block", "capture", "project", "keys", "roles"),
}
# The forms of those that only read. A subcommand may have any arguments.
_READING_SUBCOMMANDS = {
    *(("block", "list"), ("project", "list"), ("keys", "list"), ("capture", "status")),
    *(("policy", "show"), ("policy", "check"), ("roles", "list"), ("roles", "check")),
}
_READING_LINES = {
    ("judge",),
    ("judge", "--json"),
    ("roles",),
    ("roles", "--json"),
    ("review", "--json"),
}


def checkable_calls(event: Event) -> list[dict[str, Any]]:
    """The call as Claude Code would make it. A patch is one call for each file."""
    if event.tool in event.product.harmless_tools:
        return []
    # A rule about `legacy/` is not about every file of a project that lives under one.
    prefix = event.folder.rstrip("/") + "/"
    given = Fields(
        (name, value.replace(prefix, "./") if isinstance(value, str) and prefix != "/" else value)
        for name, value in event.arguments.items()
    )
    patch = _first(given, "command", "input", "patch", "patch_text")
    if "patch" in event.tool.lower() or patch.startswith("apply_patch"):
        return _patch_calls(patch)[:_MOST_FILES]
    action = called("", event.tool, given)
    if action.command:
        return [_call("Bash", command=action.command)]
    if action.files:
        edits = [Fields(one) for one in given.get("edits") or [given] if isinstance(one, dict)]
        new = [_first(one, "content", "new_string", "new_text", "new_source") for one in edits]
        old = [_first(one, "old_string", "old_text") for one in edits]
        return [_edit(action.files[0], "\n".join(new), "\n".join(old))]
    path = {"file_path": given["file_path"]} if "file_path" in given else {}
    return [_call(event.tool, **{**given, **path})]


def poses_as_user(event: Event) -> bool:
    """Whether the call runs one of the user's own commands, or sends one as a prompt."""
    texts = [value for value in event.arguments.values() if isinstance(value, str)]
    if any(map(COMMAND.match, texts)):
        return True
    script = called("", event.tool, event.arguments).command or ""
    for command in shell_commands(script) if "keepwell" in script.lower() else ():
        words = [word.rpartition("/")[2] for word in command.words]
        is_whole = "xargs" not in command.prefix
        lines = [(*words[at + 1 : at + 5],) for at, word in enumerate(words) if word == "keepwell"]
        acts = any(_is_users_act(line, is_whole=is_whole) for line in lines)
        if acts and command.program not in ("echo", "grep", "rg"):
            return True
        if any(map(COMMAND.match, [*command.words, command.stdin])):
            return True
    return False


def _is_users_act(line: tuple[str, ...], *, is_whole: bool) -> bool:
    if not line or line[0] not in _USERS_ACTS or line[:2] in _READING_SUBCOMMANDS:
        return False
    asks_for_help = line[1:2] == ("--help",) or (line[2:] == ("--help",) and line[1].isalpha())
    return not (asks_for_help or (is_whole and line in _READING_LINES))


def _patch_calls(patch: str) -> list[dict[str, Any]]:
    parts, calls = _PATCH_PART.split(patch)[1:], []
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        new, old = ([x[1:] for x in body.splitlines() if x.startswith(sign)] for sign in "+-")
        if verb == "Delete":
            calls.append(_call("Bash", command=shlex.join(["rm", path.strip()])))
        else:
            calls.append(_edit(path.strip(), "\n".join(new), "\n".join(old)))
    return calls


def _edit(path: str, new: str, old: str) -> dict[str, Any]:
    return _call("Edit", file_path=path, new_string=new, old_string=old)


def _call(tool: str, /, **arguments: object) -> dict[str, Any]:
    return {"tool_name": tool, "tool_input": arguments}


def _first(given: Fields, *names: str) -> str:
    return next(filter(None, (string(given.get(name)) for name in names)), "")
