"""What Keepwell needs to know of an agent. The defaults are the shape of Claude Code's hooks."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar

from keepwell.agents.capture.transcript import Batch, Position
from keepwell.agents.hook.client import warning
from keepwell.agents.install import hook_settings
from keepwell.agents.install.settings import Installed, Setup


class Moment(StrEnum):
    """The events that Keepwell acts on, whatever an agent calls them."""

    START = "start"
    PROMPT = "prompt"
    SUBAGENT = "subagent"
    CALL = "call"
    STOP = "stop"
    SAVE = "save"  # The transcript is worth reading, but no reply would be shown.


@dataclass(slots=True, kw_only=True)
class Reply:
    """What to do about an event. Nothing here grants a permission or prolongs a turn.

    `context` is for the model and `message` for the user. `denial` and `question` are reasons to
    stop a tool call, or to ask the user about it. An `answer` takes the place of the model's turn.
    """

    context: str = ""
    message: str = ""
    denial: str = ""
    question: str = ""
    answer: str = ""


class Product:
    """One agent. Each module in `products/` has a subclass, and its instance as `PRODUCT`."""

    name: str
    title: str
    program: str
    events: ClassVar[Mapping[str, Moment]]
    # Tools that only look or plan. The names of the rest are known to `formats/actions.py`.
    harmless_tools: tuple[str, ...] = ()
    # The options or subcommands with which its program answers one prompt and exits.
    unattended: tuple[str, ...] = ("-p", "--print", "--prompt")
    # What the user has to approve before the hooks run.
    approval = ""

    can_ask = False
    adds_context_to_calls = True
    announces_compaction = True
    shows_messages = True
    takes_commands = True
    has_mcp_by_default = False

    def folder(self) -> Path:
        """Where its settings are."""
        raise NotImplementedError

    def is_present(self) -> bool:
        return bool(shutil.which(self.program)) or self.folder().is_dir()

    def hooks_file(self) -> Path:
        return self.folder() / "settings.json"

    def add_hooks(self, setup: Setup, done: Installed) -> None:
        handler = hook_settings.handler(setup.hook_command(self.name), timeout=30)
        hook_settings.set_hooks(self.hooks_file(), self.events, handler, done)

    def remove_hooks(self, done: Installed) -> None:
        hook_settings.set_hooks(self.hooks_file(), self.events, None, done)

    def installed_hooks(self) -> dict[str, list[str]]:
        """Keepwell's command for each event that has one."""
        return hook_settings.commands(self.hooks_file(), self.events)

    def set_mcp_server(self, setup: Setup | None, done: Installed) -> None:
        """Put Keepwell among its MCP servers, or with no `setup` take it out."""
        raise NotImplementedError

    def memory_files(self) -> list[Path]:
        """The instructions file that it loads everywhere, then others that it may have used."""
        return []

    def histories(self) -> list[Path]:
        """The files that hold its past conversations."""
        raise NotImplementedError

    def followed_folders(self) -> list[Path]:
        """Where to watch for conversations for as long as its hooks have not fired."""
        return []

    def project_folder(self, folder: str, launched_in: str = "") -> str | None:
        """The folder that names a conversation's project, or None if it has no project."""
        return folder

    def read(self, path: Path, session: str, position: Position) -> Batch | None:
        """What a conversation has gained after `position`, or None if nothing yet."""
        raise NotImplementedError

    def prompt(self, given: str) -> str:
        """An event's prompt, without what the agent has put around it."""
        return given

    def own_words(self, prompt: str) -> str:
        """The user's turn that `read` will make of a prompt. Empty if only `read` can tell."""
        return ""

    def output(self, event: str, reply: Reply) -> dict[str, Any]:
        """What the hook prints."""
        output = warning(reply.message) if reply.message else {}
        if reply.answer:
            output |= {"decision": "block", "reason": reply.answer}
        elif reason := reply.denial or reply.question:
            output["hookSpecificOutput"] = {
                "hookEventName": event,
                "permissionDecision": "deny" if reply.denial else "ask",
                "permissionDecisionReason": reason,
            }
        elif reply.context:
            specific = {"hookEventName": event, "additionalContext": reply.context}
            output["hookSpecificOutput"] = specific
        return output
