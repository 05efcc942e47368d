"""Codex: the MCP server in `config.toml`, and the instructions file that it loads everywhere."""

import os
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from keepwell.agents.install.settings import NAME, Installed
from keepwell.agents.user_files import read_text, write_text
from keepwell.domain.errors import InvalidInput

# Codex waits 10 seconds by default, which a store's first start can exceed.
_STARTUP_SECONDS = 60


def memory_files() -> list[Path]:
    """The file that Codex reads, then the one that it passes over."""
    plain, override = _folder() / "AGENTS.md", _folder() / "AGENTS.override.md"
    return [override, plain] if read_text(override).strip() else [plain, override]


def transcript_folders() -> list[Path]:
    return [_folder() / "sessions", _folder() / "archived_sessions"]


def set_server(server: dict[str, Any] | None, done: Installed) -> None:
    """Put Keepwell among the MCP servers, or with no `server` take it out."""
    path = _folder() / "config.toml"
    original = read_text(path)
    try:
        config = tomlkit.parse(original)
        servers = config.unwrap().get("mcp_servers", {})
        if not isinstance(servers, dict) or not isinstance(servers.get(NAME, {}), dict):
            raise TOMLKitError("mcp_servers is not a table of tables")
        present = servers.get(NAME)
        wanted = server and {"startup_timeout_sec": _STARTUP_SECONDS, **(present or {}), **server}
        if wanted == present:
            return
        text = original if present is None else _without_server(original)
        text = _with_server(text, wanted) if wanted else text
    except TOMLKitError as error:
        raise InvalidInput(f"{path} was left alone: {error}. Fix it and retry.") from error
    write_text(path, text)
    done.changed.append(path)


def _with_server(text: str, server: dict[str, Any]) -> str:
    appended = text + "\n" * bool(text) + tomlkit.dumps({"mcp_servers": {NAME: server}})
    config: Any = tomlkit.parse(text)
    if not isinstance(config.get("mcp_servers"), tomlkit.items.InlineTable):
        return appended
    config["mcp_servers"][NAME] = server  # An inline table cannot be added to from outside.
    return tomlkit.dumps(config)


def _without_server(text: str) -> str:
    config: Any = tomlkit.parse(text)
    if text.endswith(ours := _with_server("", config.unwrap()["mcp_servers"][NAME])):
        return text.removesuffix(ours).removesuffix("\n")
    del config["mcp_servers"][NAME]
    return tomlkit.dumps(config)


def _folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
