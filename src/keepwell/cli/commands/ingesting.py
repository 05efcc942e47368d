"""`keepwell ingest`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from keepwell.cli.options import AsJson, Where, scoped
from keepwell.cli.output import complain, count, print_hits, print_json, say
from keepwell.connecting import connect
from keepwell.domain.arguments import text_argument
from keepwell.domain.hit import Hit
from keepwell.domain.scope import Scope, covers, describe
from keepwell.ingest import IngestReport, ingest
from keepwell.store import Store

app = typer.Typer()

_ANSWERS = 5


@app.command("ingest")
@scoped
def ingest_command(
    where: Where,
    paths: Annotated[list[Path], typer.Argument(help="Transcripts, or folders that hold them.")],
    ask: Annotated[str | None, typer.Option(help="Then recall this from what was read.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read transcripts. Reading one again adds only what is new.

    Takes Claude Code transcripts, and {role, content} messages as JSON or JSON Lines.
    Unless told, the project is that of the folder which a transcript names.
    """
    scope = where.given()
    if ask is not None:
        text_argument("--ask", ask, limit=10_000)
    console = Console(stderr=True)
    with connect() as store:
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Reading")
            report = ingest(
                store,
                paths,
                scope,
                detect_project=not where.no_project,
                on_progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
        for warning in report.warnings:
            complain(f"warning: {warning}")
        hits = None if ask is None else _answer(store, report.scopes or [where.scope()], ask)
    if as_json:
        print_json({**asdict(report), "hits": hits})
        return
    _print_report(report)
    if hits is not None:
        say(f"\n{ask}", "underline")
        print_hits(hits)


def _answer(store: Store, scopes: list[Scope], question: str) -> list[Hit]:
    """The best hits across the scopes. Where there are several, one ranking has to span them."""
    narrowest = [a for a in scopes if not any(a != b and covers(a, b) for b in scopes)]
    if len(narrowest) == 1:
        return store.scope(**narrowest[0]).recall(question, limit=_ANSWERS)
    common = {name: value for name, value in scopes[0].items() if name != "project"}
    return store.scope(**common).inspect().recall(question, limit=_ANSWERS)


def _print_report(report: IngestReport) -> None:
    turns = report.turns
    parts = [count(turns.added, "new turn"), f"{turns.known:,} already known"]
    if turns.deleted:
        parts.append(f"{turns.deleted:,} deleted before and left out")
    if report.passed_over:
        parts.append(f"{report.passed_over:,} entries without conversation")
    say(f"Read {count(report.files, 'file')}: {', '.join(parts)}.")
    for scope in report.scopes:
        say(f"  in {describe(scope)}", "dim")
