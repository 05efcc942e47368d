"""`keepwell install`, `uninstall` and `memory-md`."""

import logging
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from keepwell.agents.health import connected_agents
from keepwell.agents.install import steps
from keepwell.agents.install.settings import Installed, Setup
from keepwell.agents.product import Product
from keepwell.agents.products import all_products, product_named
from keepwell.cli.judging import offer_judge
from keepwell.cli.options import AsJson, ScopeOptions, Yes, scoped
from keepwell.cli.output import agrees, complain, print_json, say
from keepwell.connecting import connect
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import count

app = typer.Typer()

_NAMES = ", ".join(product.name for product in all_products())

Personal = Annotated[
    bool, typer.Option("--personal", help="Write personal memory even where git may commit it.")
]


@app.command()
@scoped
def install(
    where: ScopeOptions,
    product: Annotated[
        str | None, typer.Argument(help=f"One of {_NAMES}. Default: all that are present.")
    ] = None,
    read_history: Annotated[
        bool | None,
        typer.Option(help="Read its past conversations. Default: ask, in a terminal."),
    ] = None,
    mcp: Annotated[bool, typer.Option("--mcp", help="Add the MCP tools too.")] = False,
    allow_tools: Annotated[
        bool, typer.Option("--allow-tools", help="Claude Code: allow those that read or propose.")
    ] = False,
    personal: Personal = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Give your agents a memory, through their own hooks or plugins. It is safe to run again."""
    scope = where.given()
    products = [product_named(product)] if product else _present(is_agreed=yes)
    may_ask = not (as_json or yes) and _is_terminal()
    setup = Setup(options=_scope_options(where), allows_tools=allow_tools)
    if not as_json:  # Each download is announced, in a terminal or not.
        logging.getLogger("keepwell").setLevel(logging.INFO)
    steps.fetch_postgresql()
    with connect() as store:
        detects_project = where.project is None and not where.no_project
        installer = steps.Installer(store, scope, setup, detects_project=detects_project)
        for one in products:
            with installer.done.attempt(one.name):
                installer.add(one, with_mcp=mcp or allow_tools, personal=personal)
        ready = [one for one in products if one.name not in installer.done.failures]
        with_history = [one for one in ready if one.histories()]
        if _wants_history(with_history, read_history, may_ask, installer.done):
            for one in with_history:
                with installer.done.attempt(one.name):
                    installer.read_history(one)
        installer.start_service()
    if ready:
        summary = f"Keepwell is set up for {_titles(ready)}, from the next conversation."
    elif products:
        summary = f"The store is ready, but {_titles(products)} could not be set up."
    else:
        summary = f"The store is ready, but no agent was found. To connect one, name it: {_NAMES}."
    _report(installer.done, summary, as_json)
    if not as_json:
        offer_judge(*(one.name for one in products))


@app.command()
@scoped
def uninstall(
    where: ScopeOptions,
    product: Annotated[
        str | None, typer.Argument(help=f"One of {_NAMES}. Default: all that are connected.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take Keepwell out of an agent's settings. What is remembered stays."""
    names = [product] if product else [agent.name for agent in connected_agents()]
    done = steps.uninstall(list(map(product_named, names)), _everywhere(where).memory)
    products = [product_named(name) for name in names if name not in done.failures]
    outcome = "no longer" if done.changed else "not"
    titles = _titles(products) if products else "any agent"
    summary = f"Keepwell is {outcome} set up for {titles}."
    _report(done, summary if products or not names else "Keepwell was not fully removed.", as_json)


@app.command("memory-md")
@scoped
def memory_md(
    where: ScopeOptions,
    file: Annotated[Path, typer.Argument(help="Such as AGENTS.md.")] = Path("MEMORY.md"),
    personal: Personal = False,
    as_json: AsJson = False,
) -> None:
    """Write pins and core rules to a marked part of a file. Edits there come back as proposals."""
    with where.memory() as memory:
        report = steps.managed_files().add(memory, file, personal=personal)
    if as_json:
        print_json(report)
        return
    for warning in report.warnings:
        complain(f"warning: {warning}")
    for note in replace(report, warnings=[]).notes:
        say(note)


def _present(*, is_agreed: bool) -> list[Product]:
    found = [product for product in all_products() if product.is_present()]
    if found and not is_agreed and not agrees(f"Set Keepwell up for {_titles(found)}?"):
        raise InvalidInput("Nothing was changed. Name an agent, or pass --yes.")
    return found


def _titles(products: list[Product]) -> str:
    *others, last = [product.title for product in products]
    return f"{', '.join(others)} and {last}" if others else last


def _is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _wants_history(
    products: list[Product], wanted: bool | None, may_ask: bool, done: Installed
) -> bool:
    if not products or wanted is not None:
        return bool(wanted)
    past = count(sum(len(product.histories()) for product in products), "past conversation")
    if may_ask:
        return typer.confirm(f"Read {past} into memory?", default=True)
    done.notes.append(f"To read {past} too, run this again with --read-history.")
    return False


def _everywhere(where: ScopeOptions) -> ScopeOptions:
    """For what is loaded in every project, which must not hold the working folder's notes."""
    return replace(where, no_project=where.project is None)


def _scope_options(where: ScopeOptions) -> list[str]:
    user = where.user or os.environ.get("KEEPWELL_USER")
    named = {"--user": user, "--project": where.project, "--agent": where.agent}
    options = [word for option, value in named.items() if value for word in (option, value)]
    return options + ["--no-project"] * where.no_project


def _report(done: Installed, summary: str, as_json: bool) -> None:
    if as_json:
        print_json(done)
    else:
        say(summary, "bold")
        for line in [*(f"Changed {path}." for path in done.changed), *done.notes]:
            say(f"  {line}")
    for name, failure in done.failures.items():
        complain(f"error: {product_named(name).title} is not finished. {failure}")
    if done.failures:
        raise typer.Exit(1)
