"""OpenClaw: the MCP server in `openclaw.json`, and the workspace's MEMORY.md."""

import os
from pathlib import Path
from typing import Any

from keepwell.agents.install.settings import Installed, edited, set_mcp_server


def memory_files() -> list[Path]:
    with edited(_config_file(), [], Installed()) as settings:
        workspace = settings.get("agents", "defaults", "workspace")
    folder = _path(workspace) if isinstance(workspace, str) else _state_folder() / "workspace"
    return [folder / "MEMORY.md"]


def transcript_folders() -> list[Path]:
    return [_state_folder() / "agents"]


def set_server(server: dict[str, Any] | None, done: Installed) -> None:
    """Put Keepwell among the MCP servers, or with no `server` take it out."""
    set_mcp_server(_config_file(), ["mcp", "servers"], server, done)


def _config_file() -> Path:
    chosen = os.environ.get("OPENCLAW_CONFIG_PATH")
    return _path(chosen) if chosen else _state_folder() / "openclaw.json"


def _state_folder() -> Path:
    return _path(os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw")


def _path(setting: str) -> Path:
    """To OpenClaw, `~` is OPENCLAW_HOME if that is set."""
    if setting == "~" or setting.startswith("~/"):
        return Path(os.environ.get("OPENCLAW_HOME") or "~").expanduser() / setting[2:]
    return Path(setting)
