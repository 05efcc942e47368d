"""One run of the hook, as the service sees it."""

import getpass
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from keepwell.domain.arguments import text_argument
from keepwell.domain.scope import Scope, handle_scope
from keepwell.domain.text import storable


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """Claude Code's payload, and the hook's own options. Times are seconds since the epoch."""

    name: str
    session: str
    transcript: Path | None
    folder: str
    source: str
    prompt: str
    call: dict[str, Any]
    subagent: str
    labels: Scope
    detects_project: bool
    temporary: bool
    at: float
    deadline: float

    @classmethod
    def of(cls, request: dict[str, Any]) -> Self:
        payload = request["payload"]

        def text(name: str) -> str:
            return storable(value) if isinstance(value := payload.get(name), str) else ""

        labels: dict[str, str] = {
            name: request[name] for name in ("project", "agent") if name in request
        }
        labels["user"] = getpass.getuser() if request["user"] is None else request["user"]
        transcript = text("transcript_path")
        return cls(
            name=text("hook_event_name"),
            session=text_argument("session_id", text("session_id")),
            transcript=Path(text("cwd"), Path(transcript).expanduser()) if transcript else None,
            folder=text("cwd"),
            source=text("source"),
            prompt=text("prompt"),
            call={
                "tool_name": text("tool_name"),
                "tool_input": _relative(payload.get("tool_input"), text("cwd")),
            },
            subagent=text("agent_id"),
            labels=handle_scope(labels),
            detects_project="project" not in labels and not request.get("no_project"),
            temporary=request["temporary"],
            at=request["at"],
            deadline=request["deadline"],
        )


def _relative(arguments: object, folder: str) -> dict[str, Any]:
    """A rule about `legacy/` is not about every file of a project that lives under one."""
    prefix = folder.rstrip("/") + "/"
    return {
        name: value.replace(prefix, "./") if isinstance(value, str) and prefix != "/" else value
        for name, value in (arguments.items() if isinstance(arguments, dict) else ())
    }
