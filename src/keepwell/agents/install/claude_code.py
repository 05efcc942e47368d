"""Claude Code: the hooks in its settings, and the conversations that it already has."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from keepwell.agents.capture.controls import Controls, asks_for_temporary
from keepwell.agents.capture.conversation import followed_transcripts
from keepwell.agents.capture.transcript import read_batch
from keepwell.agents.hook.client import EVENTS
from keepwell.agents.install.json_text import JsonText
from keepwell.agents.install.settings import (
    PROGRAM,
    Installed,
    chosen_home,
    edited,
    mcp_server,
    set_mcp_server,
)
from keepwell.agents.user_files import read_text
from keepwell.sessions.project import project_of

_OURS = re.compile(r"keepwell['\"]? hook claude-code\b")
_PLACES = [("hooks", event) for event in EVENTS]
_TIMEOUT_SECONDS = 30


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def install(options: Sequence[str], *, with_mcp: bool) -> Installed:
    """Add the hooks, with `options` as their scope. Hooks of an earlier install are replaced."""
    home = chosen_home()
    command = [*PROGRAM, "hook", "claude-code", *options, *(["--home", home] if home else [])]
    handler = {"type": "command", "command": shlex.join(command), "timeout": _TIMEOUT_SECONDS}
    done = Installed()
    with edited(config_folder() / "settings.json", _PLACES, done) as settings:
        json.loads(settings.text.lstrip("\ufeff"))  # Claude Code takes strict JSON only.
        for event in EVENTS:
            present = [settings.get("hooks", event, *at) for at in _our_handlers(settings, event)]
            if [one["command"] for one in present] != [handler["command"]]:
                _remove_hooks(settings, event)
                settings.add(("hooks", event), None, {"hooks": [handler]})
        if settings.get("disableAllHooks") is True:
            done.notes.append("disableAllHooks is set, so no hook runs until you remove it.")
    if with_mcp:
        set_mcp_server(_state_file(), ["mcpServers"], mcp_server(options), done)
    return done


def uninstall() -> Installed:
    done = Installed()
    with edited(config_folder() / "settings.json", _PLACES, done) as settings:
        for event in EVENTS:
            _remove_hooks(settings, event)
    set_mcp_server(_state_file(), ["mcpServers"], None, done)
    return done


def installed_commands() -> dict[str, str | None]:
    """Keepwell's command for each event, if the settings have one."""
    settings = JsonText(read_text(config_folder() / "settings.json").strip() or "{}")
    found = {event: next(_our_handlers(settings, event), None) for event in EVENTS}
    return {e: at and settings.get("hooks", e, *at, "command") for e, at in found.items()}


def transcripts() -> list[Path]:
    """Claude Code's conversations, without those of subagents."""
    return sorted((config_folder() / "projects").glob("*/*.jsonl"))


def fit_to_read(paths: Sequence[Path], hooks_folder: Path) -> list[Path]:
    """`paths` less the excluded and temporary ones, and those that the hooks already follow.

    Reading one of the last from its start would take in what was said during a pause.
    """
    controls, followed = Controls(hooks_folder), followed_transcripts(hooks_folder)
    return [p for p in paths if p.resolve() not in followed and not _is_kept_out(p, controls)]


def _is_kept_out(path: Path, controls: Controls) -> bool:
    offset, tail, folder = 0, "", None
    while batch := read_batch(path, path.stem, offset, tail):
        offset, tail = batch.offset, batch.tail
        for said in batch.said:
            folder = folder or said.folder
            if said.message["role"] == "user" and asks_for_temporary(said.message["content"]):
                return True
    is_excluded = folder and controls.excluded() and controls.excludes(project_of(folder))
    return bool(is_excluded) or controls.is_temporary(path.stem)


def _state_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"


def _our_handlers(settings: JsonText, event: str) -> Iterator[tuple[int, str, int]]:
    for group_at, group in enumerate(_listed(settings.get("hooks", event))):
        for at, handler in enumerate(_listed(isinstance(group, dict) and group.get("hooks"))):
            if isinstance(handler, dict) and _OURS.search(str(handler.get("command"))):
                yield group_at, "hooks", at


def _remove_hooks(settings: JsonText, event: str) -> None:
    for group_at, _, at in reversed(list(_our_handlers(settings, event))):
        group = ("hooks", event, group_at)
        is_alone = len(settings.get(*group, "hooks")) == 1
        settings.remove(*(group if is_alone else (*group, "hooks", at)))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
