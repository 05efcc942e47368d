"""Turning any agent's tool calls and their results into actions."""

import json
import re
import shlex
from dataclasses import replace
from typing import Any

from keepwell.domain.action import Action, ActionStatus, Commit, Todo, TodoStatus
from keepwell.domain.tool_output import from_first_error, reports_failure, without_colours
from keepwell.formats.fields import Fields, folded
from keepwell.formats.items import mapping, mappings, string

# Tools by what they do, under the names that agents give them, folded.
_SHELLS = {
    *("bash", "shell", "powershell", "exec", "execcommand", "shellcommand", "localshell"),
    *("runshellcommand", "runterminalcmd", "runterminalcommand", "runinterminal"),
}
_EDITORS = {
    *("edit", "multiedit", "notebookedit", "editfile", "editnotebook", "write", "writefile"),
    *("createfile", "replace", "searchreplace", "strreplace", "replacestringinfile"),
}
_REMOVERS = {"delete", "deletefile"}
_PATCHERS = {"applypatch", "patch"}
_PLANNERS = {"todowrite", "writetodos", "updateplan"}
_PATH_FIELDS = ("file_path", "path", "notebook_path", "target_file", "absolute_path")

# The store keeps far less, but it masks before it cuts, so that no secret is cut in two.
_COMMAND_CHARS = 50_000
_ERROR_LINES, _ERROR_CHARS = 30, 5000
_OUTPUT_CHARS = 100_000

_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)", re.MULTILINE)
_COMMITTED = re.compile(r"^\[[^\]\n]{1,300} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
_TASK_CREATED = re.compile(r"Task #(\w+) created successfully: (.+)")
_REFUSED = re.compile(
    r"The user doesn't want to|The user rejected|User (?:rejected|cancelled)|\[Operation Cancelled"
    r"|Permission to use |(?:exec command|patch) rejected|aborted|Cancelled\b"
)
_STILL_RUNNING = re.compile(
    r"^(?:Command|Process|Script) (?:still )?running (?:in background|with|\(session)", re.MULTILINE
)
_EXIT_CODE = re.compile(r"^(?:Exit code:?|Process exited with code) (-?\d{1,9})$", re.I | re.M)
_FRAMING = re.compile(
    r"</?tool_use_error>|^(?:Exit code|Process exited|Wall time|Chunk ID|Original token count"
    r"|Total output lines|Script (?:completed|failed)|Output:$).*",
    re.MULTILINE,
)


def called(id: object, tool: object, arguments: object) -> Action:
    """The start of a tool call. `arguments` is a mapping, its JSON, or the text of a patch."""
    action = Action(id=str(id), tool=string(tool) or "unknown", status=ActionStatus.STARTED)
    given = _as_fields(arguments)
    kind = re.sub(r"v\d$", "", folded(action.tool))
    paths = tuple(filter(None, [_first(given, *_PATH_FIELDS)]))
    if kind in _EDITORS:
        return replace(action, files=paths)
    if kind in _REMOVERS:
        return replace(action, removed=paths)
    if kind in _PATCHERS:
        return _patched(action, _first(given, "input", "patch", "patch_text") or string(arguments))
    if kind in _SHELLS:
        command = _command(given.get("command") or given.get("cmd"))
        folder = _first(given, "workdir", "working_directory", "dir_path", "cwd") or None
        action = replace(action, command=command[:_COMMAND_CHARS] or None, folder=folder)
        return (
            _patched(action, command)
            if re.search(r"(?m)(?:^|&& )apply_patch\b", command)
            else action
        )
    return replace(action, todos=_todos(kind, action.id, given))


def finished(id: object, output: str, failed: bool = False) -> Action:
    """The result of a tool call. The store decides what of it counts, since it knows the call."""
    if len(output) > _OUTPUT_CHARS:
        output = f"{output[: _OUTPUT_CHARS // 2]}\n{output[-_OUTPUT_CHARS // 2 :]}"
    output = without_colours(output)
    header = output[:300].partition("\nOutput:")[0]
    exit_code = _EXIT_CODE.search(header)
    failed = failed or bool(exit_code and int(exit_code[1]))
    output = _FRAMING.sub("", output).strip()
    if failed:
        status = ActionStatus.REFUSED if _REFUSED.match(output) else ActionStatus.FAILED
    else:
        status = ActionStatus.STARTED if _STILL_RUNNING.search(header) else ActionStatus.SUCCEEDED
    has_error = status is ActionStatus.FAILED or reports_failure(output)
    error = "\n".join(from_first_error(output)[:_ERROR_LINES]) if has_error else ""
    task = _TASK_CREATED.match(output)
    return Action(
        id=str(id),
        status=status,
        error=error[:_ERROR_CHARS] or None,
        commits=tuple(Commit(subject, sha) for sha, subject in _COMMITTED.findall(output)),
        todos=(Todo(task[2], id=task[1]),) if task else None,
    )


def _as_fields(arguments: object) -> dict[str, Any]:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            return {}
    return Fields(mapping(arguments))


def _first(given: dict[str, Any], *names: str) -> str:
    return next(filter(None, (string(given.get(name)) for name in names)), "")


def _command(given: object) -> str:
    """A command line, from itself or from the arguments of a process."""
    if not isinstance(given, list):
        return string(given)
    words = [string(word) for word in given]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def _patched(action: Action, patch: str) -> Action:
    files: list[str] = []
    removed: list[str] = []
    for verb, path in _PATCHED.findall(patch):
        if verb == "Move to" and files:
            removed.append(files.pop())
        (removed if verb == "Delete File" else files).append(path.strip())
    return replace(action, files=tuple(files), removed=tuple(removed))


def _todos(kind: str, call_id: str, given: dict[str, Any]) -> tuple[Todo, ...] | None:
    if kind == "taskcreate":  # Its result has the id by which it is updated.
        return (Todo(_first(given, "subject"), id=call_id),)
    if kind == "taskupdate" and "status" in given:
        return (Todo(_first(given, "subject"), _status(given), str(given.get("task_id"))),)
    if kind not in _PLANNERS:
        return None
    items = mappings(given.get("todos") or given.get("plan"))
    return tuple(Todo(_first(one, "content", "step", "description"), _status(one)) for one in items)


def _status(item: dict[str, Any]) -> TodoStatus:
    name = string(item.get("status")).replace("deleted", TodoStatus.CANCELLED)
    return TodoStatus(name) if name in list(TodoStatus) else TodoStatus.PENDING
