"""`keepwell install`, `uninstall` and `memory-md`."""

import os
import sys
import time
from dataclasses import replace
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from keepwell.admin.home_files import HomeFiles
from keepwell.agents.capture.watcher import WatchedTranscripts, follow, unfollow
from keepwell.agents.hook.launch import launch
from keepwell.agents.hook.paths import home_path, hooks_folder
from keepwell.agents.hook.spool import store_name
from keepwell.agents.install import claude_code
from keepwell.agents.install.settings import Installed, mcp_server
from keepwell.agents.memory_md.sync import SyncReport, remove, sync
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import complain, print_json, say
from keepwell.connecting import connect
from keepwell.domain.text import count
from keepwell.formats.detect import find_files
from keepwell.ingest import ingest
from keepwell.memory import Memory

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
    where: ScopeOptions,
    product: Product,
    read_history: Annotated[
        bool | None,
        typer.Option(help="Read its past conversations. Default: ask, in a terminal."),
    ] = None,
    mcp: Annotated[bool, typer.Option("--mcp", help="Claude Code: add the MCP tools too.")] = False,
    personal: Personal = False,
    as_json: AsJson = False,
) -> None:
    """Give an agent its memory: hooks for Claude Code; MCP and a memory file for the others."""
    where.given()
    may_ask = not as_json and sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    if product is Product.CLAUDE_CODE:
        done = claude_code.install(_scope_options(where), with_mcp=mcp)
        if _wants_history(found := claude_code.transcripts(), read_history, may_ask, done):
            _read_history(where, claude_code.fit_to_read(found, _hooks_folder()), done)
    else:
        done = Installed()
        setup = import_module(f"keepwell.agents.install.{product}")
        # OpenClaw runs in its own workspace, which is no project.
        own = _everywhere(where) if product is Product.OPENCLAW else where
        path, folders = setup.memory_files()[0], setup.transcript_folders()
        with _everywhere(where).memory() as memory:
            setup.set_server(mcp_server(_scope_options(own)), done)
            done.notes += _notes(_synced(memory, path, personal))
        found = find_files(folders, may_be_empty=True)
        since = 0 if _wants_history(found, read_history, may_ask, done) else time.time()
        follow(_hooks_folder(), product, _followed(own, folders, since))
        done.notes.append("Its conversations are read in the background.")
    if may_ask or product is not Product.CLAUDE_CODE:  # So that the first conversation is served.
        launch(home_path())
    if os.environ.get("KEEPWELL_URL"):
        done.notes.append(f"No secret was written: give {product} KEEPWELL_URL and its key too.")
    _report(done, f"Keepwell is set up for {product}, from its next conversation.", as_json)


@app.command()
@scoped
def uninstall(where: ScopeOptions, product: Product, as_json: AsJson = False) -> None:
    """Take Keepwell out of an agent's settings. What is remembered stays."""
    if product is Product.CLAUDE_CODE:
        done = claude_code.uninstall()
    else:
        done = Installed()
        setup = import_module(f"keepwell.agents.install.{product}")
        done.changed += [p for p in setup.memory_files() if remove(p, _everywhere(where).memory)]
        setup.set_server(None, done)
        unfollow(Path(home_path(), "hooks"), product)
    outcome = "no longer" if done.changed else "not"
    _report(done, f"Keepwell is {outcome} set up for {product}.", as_json)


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
        report = _synced(memory, file, personal)
    if as_json:
        print_json(report)
        return
    for warning in report.warnings:
        complain(f"warning: {warning}")
    for note in _notes(replace(report, warnings=[])):
        say(note)


def _wants_history(found: list[Path], wanted: bool | None, may_ask: bool, done: Installed) -> bool:
    if not found or wanted is not None:
        return bool(found and wanted)
    past = count(len(found), "past conversation")
    if may_ask:
        return typer.confirm(f"Read {past} into memory?", default=True)
    done.notes.append(f"To read {past} too, run this again with --read-history.")
    return False


def _read_history(where: ScopeOptions, paths: list[Path], done: Installed) -> None:
    with connect() as store:
        report = ingest(store, paths, where.given(), detect_project=not where.no_project)
    turns = count(report.turns.added, "new turn")
    done.notes += [*report.warnings, f"Read {count(report.files, 'conversation')}: {turns}."]


def _followed(where: ScopeOptions, folders: list[Path], since: float) -> WatchedTranscripts:
    url, api_key = (os.environ.get(f"KEEPWELL_{name}") or None for name in ("URL", "API_KEY"))
    return WatchedTranscripts(
        folders=[str(folder.absolute()) for folder in folders],
        store=store_name(url, api_key),
        scope=dict(where.given()),
        detects_project=where.project is None and not where.no_project,
        since=since,
    )


def _synced(memory: Memory, path: Path, personal: bool) -> SyncReport:
    HomeFiles(_hooks_folder().parent).note_managed(path)  # So that an erasure reaches the file.
    return sync(memory, path, personal=personal)


def _hooks_folder() -> Path:
    return Path(hooks_folder(home_path()))


def _everywhere(where: ScopeOptions) -> ScopeOptions:
    """For what is loaded in every project, which must not hold the working folder's notes."""
    return replace(where, no_project=where.project is None)


def _scope_options(where: ScopeOptions) -> list[str]:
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
