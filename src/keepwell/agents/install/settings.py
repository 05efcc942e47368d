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
from keepwell.domain.errors import InvalidInput, KeepwellError

# Not the `keepwell` script, which may be on no PATH. -P keeps the project's own files unimported.
PROGRAM = (sys.executable, "-P", "-m", "keepwell")
NAME = "keepwell"

# What the MCP server needs to find its programs and its model. None of it is a secret.
_MCP_SETTINGS = ("HF_HOME", "XDG_CACHE_HOME", "KEEPWELL_CACHE", "KEEPWELL_PG_BIN")


@dataclass(slots=True)
class Installed:
    """The files that changed, what the user should know, and what could not be done."""

    changed: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def attempt(self, product: str) -> Iterator[None]:
        """Note an agent's first failure, so that one broken file does not hold up the rest."""
        try:
            yield
        except KeepwellError as error:
            self.failures.setdefault(product, str(error))
        except OSError as error:
            self.failures.setdefault(product, f"{error.filename}: {error.strerror}.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """How an agent is to run Keepwell. `options` are those of the scope."""

    options: Sequence[str] = ()
    allows_tools: bool = False

    def hook_command(self, product: str) -> list[str]:
        home = ["--home", home_path()] if _has_chosen_home() else []
        return [*PROGRAM, "hook", product, *self.options, *home, "--await-start"]

    def mcp_server(self) -> dict[str, Any]:
        server = {"command": PROGRAM[0], "args": [*PROGRAM[1:], "mcp", *self.options]}
        settings = {name: os.environ[name] for name in _MCP_SETTINGS if os.environ.get(name)}
        if _has_chosen_home():
            settings["KEEPWELL_HOME"] = home_path()
        return {**server, "env": settings} if settings else server


def _has_chosen_home() -> bool:
    """Whether the home has to be spelled out, since an agent may not pass the setting on."""
    return bool(os.environ.get("KEEPWELL_HOME") or os.environ.get("XDG_DATA_HOME"))


def set_member(
    path: Path, place: Sequence[str], value: dict[str, Any] | None, done: Installed
) -> None:
    """Put Keepwell's entry in the object at `place`, or with no `value` take it out."""
    with edited(path, [place], done) as settings:
        present = settings.get(*place, NAME)
        # Fields that the user added, such as a timeout, outlive a second install.
        wanted = {**present, **value} if value and isinstance(present, dict) else value
        if wanted != present:
            settings.remove(*place, NAME)
            if wanted:
                settings.add(place, NAME, wanted)


def set_listed(
    path: Path, place: Sequence[str], values: Sequence[str], are_wanted: bool, done: Installed
) -> None:
    """Put `values` in the list at `place`, or take them out."""
    with edited(path, [place], done) as settings:
        for value in values:
            present = settings.get(*place)
            present = present if isinstance(present, list) else []
            if are_wanted and value not in present:
                settings.add(place, None, value)
            elif not are_wanted and value in present:
                settings.remove(*place, present.index(value))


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
    if path not in done.changed:
        done.changed.append(path)


def _is_empty(settings: JsonText, path: Sequence[str]) -> bool:
    return settings.get(*path) in ({}, [])
