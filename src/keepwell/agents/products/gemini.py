"""Gemini CLI: hooks in `settings.json`."""

import os
from pathlib import Path
from typing import Any, ClassVar

from keepwell.agents.capture.transcript import Batch, Position, read_lines
from keepwell.agents.install import hook_settings
from keepwell.agents.install.settings import Installed, Setup, set_member
from keepwell.agents.product import Moment, Product, Reply
from keepwell.formats import gemini


class Gemini(Product):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    events: ClassVar = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.CALL,
        "AfterAgent": Moment.STOP,
        "SessionEnd": Moment.SAVE,
    }
    harmless_tools = (
        *("glob", "grep_search", "list_directory", "google_web_search", "web_fetch"),
        *("write_todos", "ask_user"),
    )
    approval = "Gemini CLI runs hooks only in folders that you have told it to trust."
    adds_context_to_calls = False
    announces_compaction = False

    def folder(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini"

    def add_hooks(self, setup: Setup, done: Installed) -> None:
        handler = hook_settings.handler(setup.hook_command(self.name), timeout=30_000)
        named = {"name": "keepwell", **handler}
        hook_settings.set_hooks(self.hooks_file(), self.events, named, done, is_strict=False)

    def set_mcp_server(self, setup: Setup | None, done: Installed) -> None:
        set_member(self.hooks_file(), ["mcpServers"], setup.mcp_server() if setup else None, done)

    def histories(self) -> list[Path]:
        return sorted((self.folder() / "tmp").glob("*/chats/session-*.json*"))

    def read(self, path: Path, session: str, position: Position) -> Batch | None:
        return read_lines(gemini.read, path, session, position)

    def prompt(self, given: str) -> str:
        return gemini.typed(given)

    def own_words(self, prompt: str) -> str:
        return prompt

    def output(self, event: str, reply: Reply) -> dict[str, Any]:
        if reply.denial:
            reply = Reply(message=reply.message, answer=reply.denial)
        output = super().output(event, reply)
        return output | {"decision": "deny"} if reply.answer else output


PRODUCT = Gemini()
