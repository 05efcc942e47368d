"""The top-level command group, which imports a command only when it is about to run."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from keepwell.cli.sections import COMMANDS, SECTIONS


def commands_in(module: str) -> Mapping[str, Any]:
    """The commands that the `app` of a module in `commands` defines."""
    parent = typer.Typer(rich_markup_mode=None)
    parent.add_typer(import_module(f"keepwell.cli.commands.{module}").app)
    return typer.main.get_group(parent).commands


class _LazyCommands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        listed = COMMANDS[name]
        command = commands_in(listed.module)[name]
        if listed.example:
            # \b keeps the line from being wrapped.
            command.epilog = f"\b\nExample: keepwell {name} {listed.example}"
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**{**settings, "commands": _LazyCommands()})

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(one.name.ljust(width), one.summary) for one in commands])
