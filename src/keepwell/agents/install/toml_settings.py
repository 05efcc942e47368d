"""Keepwell's entry among the MCP servers of a TOML file."""

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from keepwell.agents.install.settings import NAME, Installed
from keepwell.agents.user_files import read_text, write_text
from keepwell.domain.errors import InvalidInput


def set_server(
    path: Path, server: dict[str, Any] | None, defaults: dict[str, Any], done: Installed
) -> None:
    """Put `server` in, or with None take it out. What the user has set outranks `defaults`."""
    original = read_text(path)
    try:
        config = tomlkit.parse(original)
        servers = config.unwrap().get("mcp_servers", {})
        if not isinstance(servers, dict) or not isinstance(servers.get(NAME, {}), dict):
            raise TOMLKitError("mcp_servers is not a table of tables")
        present = servers.get(NAME)
        wanted = server and {**defaults, **(present or {}), **server}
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
