"""A MkDocs hook that puts a reference made from the code where a page has its marker."""

import re

import typer

from keepwell.cli.app import build_app
from keepwell.cli.sections import SECTIONS
from keepwell.cli.settings import SETTINGS
from keepwell.domain.policy import DEFAULT_SOURCE


def commands():
    root = typer.main.get_command(build_app())
    parent = root.make_context("keepwell", [], resilient_parsing=True, terminal_width=90)
    for title, section in SECTIONS.items():
        yield f"## {title}\n"
        for listed in section:
            yield f"### {listed.name}\n"
            yield from help_of(root.commands[listed.name], listed.name, parent)


def help_of(command, name, parent):
    context = command.context_class(command, info_name=name, parent=parent)
    yield f"```text\n{command.get_help(context)}\n```\n"
    for subname, subcommand in getattr(command, "commands", {}).items():
        yield from help_of(subcommand, subname, context)


def settings():
    for title, section in SETTINGS.items():
        yield f"\n## {title}\n\n| Variable | Meaning | Default |\n|---|---|---|"
        for name, meaning, default in section:
            yield f"| `{name}` | {meaning} | {default} |"


def policy():
    yield f"```toml\n{DEFAULT_SOURCE}```"


def on_page_markdown(markdown, **_):
    parts = {"commands": commands, "settings": settings, "policy": policy}
    return re.sub(r"<!-- generated: (\w+) -->", lambda mark: "\n".join(parts[mark[1]]()), markdown)
