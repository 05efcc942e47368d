"""Codex: hooks in `hooks.json`. Until the user trusts them, AGENTS.md and the follower stand in."""

import os
from pathlib import Path
from typing import ClassVar

from keepwell.agents.capture.transcript import Batch, Position, read_lines
from keepwell.agents.install import toml_settings
from keepwell.agents.install.settings import Installed, Setup
from keepwell.agents.product import Moment, Product
from keepwell.agents.user_files import read_text
from keepwell.formats import codex
from keepwell.formats.detect import find_files
from keepwell.formats.items import JsonEntry, Said

_MCP_DEFAULTS = {
    "startup_timeout_sec": 60,  # Codex's 10 seconds can be too few for a store's first start.
    "env_vars": ["KEEPWELL_URL", "KEEPWELL_API_KEY"],  # It strips what is not listed.
}


class Codex(Product):
    name, title, program = "codex", "Codex", "codex"
    events: ClassVar = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "SubagentStart": Moment.SUBAGENT,
        "PreToolUse": Moment.CALL,
        "Stop": Moment.STOP,
    }
    harmless_tools = ("update_plan", "spawn_agent", "request_user_input", "view_image")
    unattended = ("exec", "e")
    approval = "Codex runs hooks only once you trust them: start `codex`, and open /hooks."
    has_mcp_by_default = True

    def folder(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()

    def hooks_file(self) -> Path:
        return self.folder() / "hooks.json"

    def set_mcp_server(self, setup: Setup | None, done: Installed) -> None:
        server = setup.mcp_server() if setup else None
        toml_settings.set_server(self.folder() / "config.toml", server, _MCP_DEFAULTS, done)

    def memory_files(self) -> list[Path]:
        plain, override = self.folder() / "AGENTS.md", self.folder() / "AGENTS.override.md"
        return [override, plain] if read_text(override).strip() else [plain, override]

    def histories(self) -> list[Path]:
        return find_files(self.followed_folders(), may_be_empty=True)

    def followed_folders(self) -> list[Path]:
        return [self.folder() / "sessions", self.folder() / "archived_sessions"]

    def read(self, path: Path, session: str, position: Position) -> Batch | None:
        return read_lines(codex.read, path, session, position)

    def own_words(self, prompt: str) -> str:
        entry = {"type": "event_msg", "payload": {"type": "user_message", "message": prompt}}
        found = next(codex.read([JsonEntry("the prompt", entry)], Path()))
        return found.message["content"] if isinstance(found, Said) else ""


PRODUCT = Codex()
