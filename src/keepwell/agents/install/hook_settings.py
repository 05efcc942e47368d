"""Keepwell's handlers in a settings file whose `hooks` lists groups of handlers by event."""

import json
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from keepwell.agents.install.json_text import JsonText
from keepwell.agents.install.settings import Installed, edited

_OURS = re.compile(r"keepwell['\"]? hook [a-z]")


def handler(command: Sequence[str], *, timeout: int) -> dict[str, Any]:
    return {"type": "command", "command": shlex.join(command), "timeout": timeout}


def set_hooks(
    path: Path,
    events: Collection[str],
    wanted: dict[str, Any] | None,
    done: Installed,
    *,
    is_strict: bool = True,
) -> None:
    """Make `wanted` Keepwell's one handler for each event, or with None take its handlers out."""
    with edited(path, [("hooks", event) for event in events], done) as settings:
        if wanted and is_strict:  # The agent would ignore a file with comments or a stray comma.
            json.loads(settings.text.lstrip("\ufeff"))
        for event in events:
            if wanted is None or _commands(settings, event) != [wanted["command"]]:
                _remove(settings, event)
                if wanted:
                    settings.add(("hooks", event), None, {"hooks": [wanted]})


def commands(path: Path, events: Collection[str]) -> dict[str, list[str]]:
    with edited(path, [], Installed()) as settings:
        return {e: shlex.split(found[0]) for e in events if (found := _commands(settings, e))}


def _commands(settings: JsonText, event: str) -> list[str]:
    return [settings.get("hooks", event, *at, "command") for at in _ours(settings, event)]


def _ours(settings: JsonText, event: str) -> Iterator[tuple[int, str, int]]:
    for group_at, group in enumerate(_listed(settings.get("hooks", event))):
        for at, one in enumerate(_listed(isinstance(group, dict) and group.get("hooks"))):
            if isinstance(one, dict) and _OURS.search(str(one.get("command"))):
                yield group_at, "hooks", at


def _remove(settings: JsonText, event: str) -> None:
    for group_at, _, at in reversed(list(_ours(settings, event))):
        group = ("hooks", event, group_at)
        is_alone = len(settings.get(*group, "hooks")) == 1
        settings.remove(*(group if is_alone else (*group, "hooks", at)))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
