"""`keepwell install`, `uninstall` and `memory-md`."""

import os
import sys
from dataclasses import replace
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from keepwell.cli.options import AsJson, Where, scoped
from keepwell.cli.output import complain, count, print_json, say
from keepwell.connecting import connect
from keepwell.hooks.install import claude_code
from keepwell.hooks.install.settings import Installed, mcp_server
from keepwell.hooks.launch import launch
from keepwell.hooks.memory_md.sync import SyncReport, remove, sync
from keepwell.hooks.places import home_path, hooks_folder
from keepwell.ingest import ingest

app = typer.Typer()

Personal = Annotated[
    bool, typer.Option("--personal", help="Write personal memory even where git may commit it.")
]


class Product(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    OPENCLAW = "openclaw"


@app.command()
@scoped
def install(
    where: Where,
    product: Product,
    read_history: Annotated[
        bool | None,
        typer.Option(help="Claude Code: read its past conversations. Default: ask, in a terminal."),
    ] = None,
    mcp: Annotated[bool, typer.Option("--mcp", help="Claude Code: add the MCP tools too.")] = False,
    personal: Personal = False,
    as_json: AsJson = False,
) -> None:
    """Give an agent its memory: hooks for Claude Code; MCP and a memory file for the others."""
    where.given()
    if product is Product.CLAUDE_CODE:
        done = claude_code.install(_scope_options(where), with_mcp=mcp)
        is_attended = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
        _offer_history(where, read_history, is_attended and not as_json, done)
        if is_attended:  # So that the first conversation finds it warm.
            launch(home_path())
    else:
        done = Installed()
        setup = import_module(f"keepwell.hooks.install.{product}")
        # OpenClaw runs in its own workspace, which is no project.
        options = _scope_options(_everywhere(where) if product is Product.OPENCLAW else where)
        path = setup.memory_files()[0]
        with _everywhere(where).memory() as memory:
            setup.set_server(mcp_server(options), done)
            done.notes += _notes(sync(memory, path, personal=personal))
    if os.environ.get("KEEPWELL_URL"):
        done.notes.append(f"No secret was written: give {product} KEEPWELL_URL and its key too.")
    _report(done, f"Keepwell is set up for {product}, from its next conversation.", as_json)


@app.command()
@scoped
def uninstall(where: Where, product: Product, as_json: AsJson = False) -> None:
    """Take Keepwell out of an agent's settings. What is remembered stays."""
    if product is Product.CLAUDE_CODE:
        done = claude_code.uninstall()
    else:
        done = Installed()
        setup = import_module(f"keepwell.hooks.install.{product}")
        done.changed += [p for p in setup.memory_files() if remove(p, _everywhere(where).memory)]
        setup.set_server(None, done)
    outcome = "no longer" if done.changed else "not"
    _report(done, f"Keepwell is {outcome} set up for {product}.", as_json)


@app.command("memory-md")
@scoped
def memory_md(
    where: Where,
    file: Annotated[Path, typer.Argument(help="Such as AGENTS.md.")] = Path("MEMORY.md"),
    personal: Personal = False,
    as_json: AsJson = False,
) -> None:
    """Write pins and core rules to a marked part of a file. Edits there come back as proposals."""
    with where.memory() as memory:
        report = sync(memory, file, personal=personal)
    if as_json:
        print_json(report)
        return
    for warning in report.warnings:
        complain(f"warning: {warning}")
    for note in _notes(replace(report, warnings=[])):
        say(note)


def _offer_history(where: Where, wanted: bool | None, may_ask: bool, done: Installed) -> None:
    found = claude_code.transcripts()
    if not found or wanted is False:
        return
    past = count(len(found), "past conversation")
    if not wanted and not (may_ask and typer.confirm(f"Read {past} into memory?", default=True)):
        done.notes.append(f"To read {past} too, run this again with --read-history.")
        return
    paths = claude_code.fit_to_read(found, Path(hooks_folder(home_path())))
    with connect() as store:
        report = ingest(store, paths, where.given(), detect_project=not where.no_project)
        for scope in report.scopes:
            store.scope(**scope).consolidate()
    turns = count(report.turns.added, "new turn")
    done.notes += [*report.warnings, f"Read {count(report.files, 'conversation')}: {turns}."]


def _everywhere(where: Where) -> Where:
    """For what is loaded in every project, which must not hold the working folder's notes."""
    return replace(where, no_project=where.project is None)


def _scope_options(where: Where) -> list[str]:
    user = where.user or os.environ.get("KEEPWELL_USER")
    named = {"--user": user, "--project": where.project, "--agent": where.agent}
    options = [word for option, value in named.items() if value for word in (option, value)]
    return options + ["--no-project"] * where.no_project


def _notes(report: SyncReport) -> list[str]:
    notes = [f"{report.path} holds {count(report.written, 'record')}."]
    if report.left_out:
        notes.append(f"{report.left_out:,} more had no room; the file says how to find them.")
    notes += [f"Edit {receipt.outcome}: {receipt.record.text}" for receipt in report.proposals]
    if report.proposals:
        notes.append("Run `keepwell review` to put edits in force.")
    return notes + report.warnings


def _report(done: Installed, summary: str, as_json: bool) -> None:
    if as_json:
        print_json(done)
        return
    say(summary, "bold")
    for line in [*(f"Changed {path}." for path in done.changed), *done.notes]:
        say(f"  {line}")
