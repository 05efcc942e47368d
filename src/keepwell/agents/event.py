"""One run of the hook, as the service sees it."""

import getpass
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from keepwell.agents.hook.prompts import COMMAND
from keepwell.agents.product import Moment, Product
from keepwell.agents.products import product_named
from keepwell.domain.arguments import text_argument
from keepwell.domain.scope import Scope, handle_scope
from keepwell.domain.text import storable
from keepwell.formats.items import mapping

_FOR_THE_AGENT = re.compile(r"!|/[\w:-]+(?:\s|$)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """An agent's payload, and the hook's own options. Times are seconds since the epoch.

    `moment` is None for an event that Keepwell has no use for.
    """

    product: Product
    name: str
    moment: Moment | None
    session: str
    transcript: Path | None
    folder: str
    project_folder: str | None
    source: str
    prompt: str
    tool: str
    arguments: dict[str, Any]
    subagent: str
    labels: Scope
    temporary: bool
    at: float
    deadline: float

    @classmethod
    def of(cls, request: dict[str, Any]) -> Self:
        payload = request["payload"]
        product = product_named(request.get("product", "claude-code"))

        def text(name: str) -> str:
            return storable(value) if isinstance(value := payload.get(name), str) else ""

        labels: dict[str, str] = {
            name: request[name] for name in ("project", "agent") if name in request
        }
        labels["user"] = getpass.getuser() if request["user"] is None else request["user"]
        folder, moment = text("cwd"), product.events.get(text("hook_event_name"))
        transcript = text("agent_transcript_path") or text("transcript_path")
        has_project = "project" in labels or request.get("no_project")
        project_folder = product.project_folder(folder, text("launched_in"))
        return cls(
            product=product,
            name=text("hook_event_name"),
            moment=moment,
            session=text_argument("session_id", text("session_id")),
            transcript=Path(folder, Path(transcript).expanduser()) if transcript else None,
            folder=folder,
            project_folder=None if has_project else project_folder,
            source=text("source"),
            prompt=product.prompt(text("prompt")) if moment is Moment.PROMPT else "",
            tool=text("tool_name"),
            arguments=mapping(payload.get("tool_input")),
            subagent=text("agent_id"),
            labels=handle_scope(labels),
            temporary=request["temporary"],
            at=request["at"],
            deadline=request["deadline"],
        )

    @property
    def own_words(self) -> str:
        """The prompt, if it is sure to be stored as the user's turn."""
        is_speech = not (self.subagent or _FOR_THE_AGENT.match(self.prompt) or self.command)
        return self.product.own_words(self.prompt) if is_speech and self.prompt else ""

    @property
    def command(self) -> tuple[str, str] | None:
        """The verb and the rest of a prompt in which the user addresses Keepwell."""
        found = COMMAND.match(self.prompt)
        if not found or self.subagent or not self.product.takes_commands:
            return None
        return found[1].lower(), self.prompt[found.end() :].strip()
