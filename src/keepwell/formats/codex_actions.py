"""The tool calls in a Codex rollout, which has them as calls, as events, or inside a script."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from keepwell.domain.action import Action, ActionStatus
from keepwell.formats.actions import called, finished
from keepwell.formats.items import keyword, mapping, string, words

_STRING = r'"(?>[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_SCRIPT_FIELD = re.compile(rf'[{{,]\s{{0,20}}"?(cmd|workdir|step|status)"?: ?({_STRING})')
_REFUSAL = re.compile(r"(?:exec command|patch) rejected|aborted")
_FAILURE = re.compile(r"apply_patch verification failed|Script failed|execution error|failed to ")


def actions_in(payload: dict[str, Any]) -> Iterator[Action]:
    """What one entry of a rollout says of a tool call."""
    kind = keyword(payload.get("type"))
    if kind == "item_completed":
        payload = mapping(payload.get("item"))
        kind = keyword(payload.get("type"))
    if not (id := payload.get("call_id") or payload.get("id")):
        return
    if kind in ("function_call", "custom_tool_call"):
        arguments = payload.get("arguments", payload.get("input"))
        is_script = payload.get("name") == "exec" and kind == "custom_tool_call"
        yield (
            _script(id, string(arguments))
            if is_script
            else called(id, payload.get("name"), arguments)
        )
    elif kind == "local_shell_call":
        yield called(id, "local_shell", payload.get("action"))
    elif kind.endswith("call_output"):
        yield _result(id, words(payload.get("output")))
    elif kind in ("patch_apply_end", "filechange"):
        yield _file_changes(id, payload)
    elif kind == "commandexecution":
        yield called(id, "shell", payload)
        output = string(payload.get("aggregated_output"))
        yield finished(id, output, failed=bool(payload.get("exit_code")))


def _script(id: object, script: str) -> Action:
    """The commands or the plan in JavaScript that calls tools. Its patches come as events."""
    found: dict[str, list[str]] = {"cmd": [], "workdir": [], "step": [], "status": []}
    for name, literal in _SCRIPT_FIELD.findall(script):
        found[name].append(json.loads(literal, strict=False))
    if "tools.update_plan(" in script:
        steps = zip(found["step"], found["status"], strict=False)
        plan = [{"step": step, "status": status} for step, status in steps]
        return called(id, "update_plan", {"plan": plan})
    commands = found["cmd"] if "tools.exec_command(" in script else []
    return called(
        id, "exec", {"cmd": "\n".join(commands), "workdir": next(iter(found["workdir"]), "")}
    )


def _result(id: object, output: str) -> Action:
    """A result is plain text, or JSON with the exit code, which a script's header may precede."""
    body = output.partition("\nOutput:\n")[2] if output.startswith("Script ") else output
    try:
        wrapped = mapping(json.loads(body, strict=False))
    except (ValueError, RecursionError):
        wrapped = {}
    if "output" not in wrapped:
        return finished(id, output, failed=bool(_FAILURE.match(output) or _REFUSAL.match(output)))
    exit_code = wrapped.get("exit_code", mapping(wrapped.get("metadata")).get("exit_code"))
    result = finished(id, string(wrapped["output"]), failed=bool(exit_code))
    is_running = exit_code is None and "session_id" in wrapped
    return replace(result, status=ActionStatus.STARTED) if is_running else result


def _file_changes(id: object, event: dict[str, Any]) -> Action:
    files, removed = [], []
    for path, change in mapping(event.get("changes")).items():
        moved_to = string(mapping(change).get("move_path"))
        if moved_to or keyword(mapping(change).get("type")) == "delete":
            removed.append(path)
        if moved_to or path not in removed:
            files.append(moved_to or path)
    failed = event.get("success") is False or event.get("status") in ("failed", "declined")
    result = finished(id, string(event.get("stderr")), failed)
    return replace(result, tool="apply_patch", files=tuple(files), removed=tuple(removed))
