"""Claude Code: hooks in `settings.json`."""

import os
from pathlib import Path
from typing import ClassVar

from keepwell.agents.capture.transcript import Batch, Position, read_lines
from keepwell.agents.install.settings import Installed, Setup, edited, set_listed, set_member
from keepwell.agents.product import Moment, Product
from keepwell.formats import claude_code
from keepwell.formats.items import JsonEntry, Said

# Those that read or propose. Editing a block is still asked about.
_TOOLS = ("briefing", "recall", "journal", "precedents", "why", "read_blocks", "propose")
_PERMISSIONS = [f"mcp__keepwell__{tool}" for tool in _TOOLS]


class ClaudeCode(Product):
    name, title, program = "claude-code", "Claude Code", "claude"
    events: ClassVar = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "SubagentStart": Moment.SUBAGENT,
        "PreToolUse": Moment.CALL,
        "Stop": Moment.STOP,
        "SubagentStop": Moment.SAVE,
        "PreCompact": Moment.SAVE,
        "SessionEnd": Moment.SAVE,
    }
    harmless_tools = ("AskUserQuestion", "ToolSearch", "TaskCreate", "TaskUpdate", "ExitPlanMode")
    can_ask = True

    def folder(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()

    def add_hooks(self, setup: Setup, done: Installed) -> None:
        super().add_hooks(setup, done)
        with edited(self.hooks_file(), [], done) as settings:
            if settings.get("disableAllHooks") is True:
                done.notes.append("disableAllHooks is set, so no hook runs until you remove it.")

    def set_mcp_server(self, setup: Setup | None, done: Installed) -> None:
        state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"
        set_member(state, ["mcpServers"], setup.mcp_server() if setup else None, done)
        if setup and not setup.allows_tools:
            done.notes.append(
                "Claude Code asks before it uses a Keepwell tool, and `claude -p` denies it. To"
                " allow those that read or propose, run this again with --allow-tools."
            )
        else:
            set_listed(self.hooks_file(), ["permissions", "allow"], _PERMISSIONS, bool(setup), done)

    def histories(self) -> list[Path]:
        return sorted((self.folder() / "projects").glob("*/*.jsonl"))

    def read(self, path: Path, session: str, position: Position) -> Batch | None:
        return read_lines(claude_code.read, path, session, position)

    def own_words(self, prompt: str) -> str:
        entry = JsonEntry("the prompt", {"type": "user", "message": {"content": prompt}})
        found = next(claude_code.read([entry], Path()))
        is_users = isinstance(found, Said) and found.message["role"] == "user"
        return found.message["content"] if isinstance(found, Said) and is_users else ""


PRODUCT = ClaudeCode()
