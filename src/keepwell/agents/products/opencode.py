"""OpenCode: a plugin, which is `opencode.js`."""

import os
from pathlib import Path
from typing import ClassVar

from keepwell.agents.capture.transcript import Batch, Position, read_rows
from keepwell.agents.install import plugins
from keepwell.agents.install.settings import Installed, Setup, set_member
from keepwell.agents.product import Moment, Product
from keepwell.formats import opencode


class OpenCode(Product):
    name, title, program = "opencode", "OpenCode", "opencode"
    events: ClassVar = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.CALL,
        "Stop": Moment.STOP,
    }
    harmless_tools = ("glob", "grep", "list", "webfetch", "websearch", "todowrite", "task")
    unattended = ("run",)
    adds_context_to_calls = False

    def folder(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser() / "opencode"

    def hooks_file(self) -> Path:
        return self.folder() / "plugins" / "keepwell.js"

    def add_hooks(self, setup: Setup, done: Installed) -> None:
        plugins.set_files({self.hooks_file(): plugins.script(self.name, setup)}, done)

    def remove_hooks(self, done: Installed) -> None:
        plugins.set_files({self.hooks_file(): ""}, done)

    def installed_hooks(self) -> dict[str, list[str]]:
        return plugins.commands(self.hooks_file(), self.events)

    def set_mcp_server(self, setup: Setup | None, done: Installed) -> None:
        server = None
        if setup:
            usual = setup.mcp_server()
            command = [usual["command"], *usual["args"]]
            server = {"type": "local", "command": command, "environment": usual.get("env", {})}
        commented = self.folder() / "opencode.jsonc"
        path = commented if commented.exists() else commented.with_suffix(".json")
        set_member(path, ["mcp"], server, done)

    def histories(self) -> list[Path]:
        data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
        return list((data / "opencode").glob("opencode.db"))

    def read(self, path: Path, session: str, position: Position) -> Batch | None:
        after = (position.offset, position.tail)
        return read_rows(
            lambda database: (
                (Position(offset=time, tail=id), entry)
                for time, id, entry in opencode.entries(database, session, after)
            ),
            lambda entries: opencode.read(entries, path),
            path,
        )

    def prompt(self, given: str) -> str:
        return opencode.typed(given)


PRODUCT = OpenCode()
