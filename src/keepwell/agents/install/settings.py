"""Another product's JSON settings, and how that product is to start Keepwell."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keepwell.agents.hook.paths import home_path
from keepwell.agents.install.json_text import JsonText
from keepwell.agents.user_files import read_text, write_text
from keepwell.domain.errors import InvalidInput

# Not the `keepwell` script, which may be on no PATH. -P keeps the project's own files unimported.
PROGRAM = (sys.executable, "-P", "-m", "keepwell")
NAME = "keepwell"


@dataclass(slots=True)
class Installed:
    """The files that changed, and what the user should know."""

    changed: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def chosen_home() -> str | None:
    """The home to write into the settings, since the product may not inherit KEEPWELL_HOME."""
    return home_path() if os.environ.get("KEEPWELL_HOME") else None


def mcp_server(options: Sequence[str]) -> dict[str, Any]:
    home = chosen_home()
    server = {"command": PROGRAM[0], "args": [*PROGRAM[1:], "mcp", *options]}
    return {**server, "env": {"KEEPWELL_HOME": home}} if home else server


def set_mcp_server(
    path: Path, place: Sequence[str], server: dict[str, Any] | None, done: Installed
) -> None:
    """Put Keepwell among the servers at `place`, or with no `server` take it out."""
    with edited(path, [place], done) as settings:
        present = settings.get(*place, NAME)
        # Fields that the user added, such as a timeout, outlive a second install.
        wanted = {**present, **server} if server and isinstance(present, dict) else server
        if wanted != present:
            settings.remove(*place, NAME)
            if wanted:
                settings.add(place, NAME, wanted)


@contextmanager
def edited(path: Path, places: Sequence[Sequence[str]], done: Installed) -> Iterator[JsonText]:
    """Edit the containers at `places`. Those left empty go, unless the user had them empty.

    Which ones the user had empty is noted in a file beside the settings, if there are any.
    """
    note = path.with_name(f"{path.name}.keepwell")
    containers = sorted({tuple(p[:n]) for p in places for n in range(len(p) + 1)}, key=len)[::-1]
    original = read_text(path)
    try:
        settings = JsonText(start := original if original.strip() else "{}\n")
        own = json.loads(read_text(note) or "[]")
        own += [list(c) for c in containers if original and _is_empty(settings, c)]
        yield settings
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} was left alone: {error}. Fix it and retry.") from error
    if settings.text == start:
        return
    for container in containers[:-1]:
        if _is_empty(settings, container) and list(container) not in own:
            settings.remove(*container)
    is_gone = [] not in own and "".join(settings.text.split()) == "{}"
    write_text(path, "" if is_gone else settings.text)
    filled = sorted({tuple(c) for c in own if settings.get(*c)})
    write_text(note, json.dumps(filled) if filled else "")
    done.changed.append(path)


def _is_empty(settings: JsonText, path: Sequence[str]) -> bool:
    return settings.get(*path) in ({}, [])
