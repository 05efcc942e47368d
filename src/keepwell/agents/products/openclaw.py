"""OpenClaw: the plugin `openclaw.js`. Until it loads, MEMORY.md and the follower stand in."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from keepwell.agents.capture.transcript import Batch, Position, read_rows
from keepwell.agents.install import plugins
from keepwell.agents.install.settings import NAME, Installed, Setup, edited, set_member
from keepwell.agents.product import Moment, Product
from keepwell.formats import openclaw, openclaw_sqlite
from keepwell.formats.detect import find_files
from keepwell.sessions.project import project_of

_PACKAGE = {"name": NAME, "type": "module", "openclaw": {"extensions": ["./index.js"]}}
_MANIFEST = {
    "id": NAME,
    "name": "Keepwell",
    "activation": {"onStartup": True},
    "configSchema": {"type": "object", "additionalProperties": False},
}
_ENTRY = {"enabled": True, "hooks": {"allowConversationAccess": True}}


class OpenClaw(Product):
    name, title, program = "openclaw", "OpenClaw", "openclaw"
    events: ClassVar = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.CALL,
        "Stop": Moment.STOP,
    }
    harmless_tools = ("web_search", "web_fetch", "memory_search", "memory_get", "sessions_spawn")
    unattended = ("agent",)
    approval = "OpenClaw loads the plugin when its gateway restarts: `openclaw gateway restart`."
    can_ask = True
    adds_context_to_calls = False
    shows_messages = False
    takes_commands = False  # A hook cannot tell the owner from others in a chat.
    has_mcp_by_default = True

    def folder(self) -> Path:
        return _path(os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw")

    def hooks_file(self) -> Path:
        return self.folder() / "extensions" / NAME / "index.js"

    def add_hooks(self, setup: Setup, done: Installed) -> None:
        with edited(self._config(), [("plugins", "entries")], done) as settings:
            if settings.get("plugins", "entries", NAME) is None:  # The user's own choices stay.
                settings.add(("plugins", "entries"), NAME, _ENTRY)
                done.notes.append("The plugin has allowConversationAccess, to see your prompts.")
            if (allowed := settings.get("plugins", "allow")) and NAME not in allowed:
                done.notes.append(f'To let the plugin load, add "{NAME}" to plugins.allow.')
        script = plugins.script(self.name, setup, STATE=str(self.folder().absolute()))
        self._set_files([script, json.dumps(_PACKAGE), json.dumps(_MANIFEST)], done)

    def remove_hooks(self, done: Installed) -> None:
        set_member(self._config(), ["plugins", "entries"], None, done)
        self._set_files(["", "", ""], done)

    def installed_hooks(self) -> dict[str, list[str]]:
        return plugins.commands(self.hooks_file(), self.events)

    def set_mcp_server(self, setup: Setup | None, done: Installed) -> None:
        if setup and "--project" not in setup.options and "--no-project" not in setup.options:
            # The server starts in the gateway's folder, which says nothing of the project.
            folder = self.project_folder(str(self._workspace()))
            where = ["--project", project_of(folder)] if folder else ["--no-project"]
            setup = replace(setup, options=[*setup.options, *where])
        set_member(self._config(), ["mcp", "servers"], setup.mcp_server() if setup else None, done)

    def memory_files(self) -> list[Path]:
        return [self._workspace() / "MEMORY.md"]

    def histories(self) -> list[Path]:
        return find_files(self.followed_folders(), may_be_empty=True)

    def followed_folders(self) -> list[Path]:
        return [self.folder() / "agents"]

    def project_folder(self, folder: str, launched_in: str = "") -> str | None:
        """Only a git repository is a project, and not the workspace that OpenClaw made itself."""
        for path in map(Path, filter(None, [folder, launched_in])):
            is_own = path.is_relative_to(self.folder()) or ".openclaw" in path.parts
            if not is_own and any((one / ".git").exists() for one in [path, *path.parents]):
                return str(path)
        return None

    def read(self, path: Path, session: str, position: Position) -> Batch | None:
        return read_rows(
            lambda database: (
                (Position(offset=seq + 1), entry)
                for seq, entry in openclaw_sqlite.entries(database, session, position.offset - 1)
            ),
            lambda entries: openclaw.read(entries, path, session),
            path,
        )

    def _set_files(self, texts: list[str], done: Installed) -> None:
        folder = self.hooks_file().parent
        names = ["index.js", "package.json", "openclaw.plugin.json"]
        plugins.set_files({folder / n: text for n, text in zip(names, texts, strict=True)}, done)

    def _workspace(self) -> Path:
        with edited(self._config(), [], Installed()) as settings:
            workspace = settings.get("agents", "defaults", "workspace")
        return _path(workspace) if isinstance(workspace, str) else self.folder() / "workspace"

    def _config(self) -> Path:
        chosen = os.environ.get("OPENCLAW_CONFIG_PATH")
        return _path(chosen) if chosen else self.folder() / "openclaw.json"


def _path(setting: str) -> Path:
    """To OpenClaw, `~` is OPENCLAW_HOME if that is set."""
    if setting == "~" or setting.startswith("~/"):
        return Path(os.environ.get("OPENCLAW_HOME") or "~").expanduser() / setting[2:]
    return Path(setting)


PRODUCT = OpenClaw()
