"""The JavaScript plugins that call the hook, for agents that have no hooks in their settings."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from keepwell.agents.install.settings import Installed, Setup
from keepwell.agents.user_files import read_text, write_text

_NOTICE = "// Written by `keepwell install`, which replaces any changes."
_COMMAND = "const COMMAND = "


def script(product: str, setup: Setup, **constants: str) -> str:
    """A product's plugin, with the hook's command and `constants` defined above it."""
    values = {"COMMAND": setup.hook_command(product), **constants}
    lines = [f"const {name} = {json.dumps(value)};" for name, value in values.items()]
    parts = ["install/call_hook.js", f"products/{product}.js"]
    sources = [files("keepwell.agents").joinpath(part).read_text() for part in parts]
    return "\n".join([_NOTICE, *lines, "", *sources])


def set_files(texts: Mapping[Path, str], done: Installed) -> None:
    """Write these files. One with no text is removed, and its folder too if that empties it."""
    for path, text in texts.items():
        if write_text(path, text):
            done.changed.append(path)
            with suppress(OSError):
                path.parent.rmdir()


def commands(path: Path, events: Iterable[str]) -> dict[str, list[str]]:
    for line in read_text(path).splitlines():
        if line.startswith(_COMMAND):
            return dict.fromkeys(events, json.loads(line.removeprefix(_COMMAND).rstrip(";")))
    return {}
