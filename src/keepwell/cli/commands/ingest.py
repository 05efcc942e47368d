"""`keepwell ingest`."""

import signal
import time
from dataclasses import asdict, dataclass, replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from keepwell.agents.capture.conversation import early_prompt_ids
from keepwell.agents.hook.paths import home_path
from keepwell.cli.commands.consolidate import print_consolidation
from keepwell.cli.judging import judge_or_extractor
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import complain, print_hits, print_json, say
from keepwell.connecting import connect
from keepwell.consolidation.extractor import Extractor
from keepwell.db.embedded.companions import registered_if_embedded
from keepwell.domain.arguments import text_argument
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.domain.hit import Hit
from keepwell.domain.scope import Scope, covers, describe
from keepwell.domain.text import count
from keepwell.ingest import IngestReport, Watcher, ingest
from keepwell.judge.judge import Judge
from keepwell.store import Store

app = typer.Typer()

_ANSWERS = 5
_POLL_SECONDS = 2


@app.command("ingest")
@scoped
def ingest_command(
    where: ScopeOptions,
    paths: Annotated[list[Path], typer.Argument(help="Files, or folders that hold them.")],
    ask: Annotated[str | None, typer.Option(help="Then recall this from what was read.")] = None,
    consolidate: Annotated[bool, typer.Option(help="Keep what is worth keeping of it.")] = True,
    map_user: Annotated[
        list[str] | None, typer.Option(help="THEIRS=OURS, for an export with several users.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Go on reading what is added.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read transcripts and exports. Reading one again adds only what is new.

    Takes Claude Code, Codex and OpenClaw sessions; ChatGPT, Claude.ai, Mem0 and Letta exports;
    MEMORY.md, CLAUDE.md and AGENTS.md; and {role, content} messages as JSON or JSON Lines.
    Unless told, the project is that of the folder which a transcript names.
    """
    if ask is not None:
        text_argument("--ask", ask, limit=10_000)
    where.given()
    extractor = judge_or_extractor() if consolidate else None
    users = _user_map(map_user or [])
    if missing := [path for path in paths if watch and not path.exists()]:
        raise InvalidInput(f"{missing[0]} is not a file or folder. Check the path.")
    with connect() as store:
        job = _Job(store, where, users, consolidate, extractor, ask, as_json)
        if watch:
            _watch(job, Watcher(paths))
        else:
            job.show(job.read(paths))


@dataclass(frozen=True, slots=True)
class _Job:
    store: Store
    where: ScopeOptions
    users: dict[str, str]
    consolidate: bool
    extractor: Extractor | Judge | None
    question: str | None
    as_json: bool

    def read(self, paths: list[Path], *, skip_unmapped: bool = False) -> IngestReport:
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("Reading")
            return ingest(
                self.store,
                paths,
                self.where.given(),
                detect_project=not self.where.no_project,
                users=self.users,
                stored_as=early_prompt_ids(Path(home_path(), "hooks")),
                consolidate=self.consolidate,
                extractor=self.extractor,
                skip_unmapped=skip_unmapped,
                on_progress=lambda done, total: bar.update(task, completed=done, total=total),
            )

    def show(self, report: IngestReport) -> None:
        for warning in report.warnings:
            complain(f"warning: {warning}")
        scopes = report.scopes or [self.where.scope()]
        hits = None if self.question is None else _answer(self.store, scopes, self.question)
        if self.as_json:
            print_json({**asdict(report), "hits": hits})
            return
        _print_report(report)
        if hits is not None:
            say(f"\n{self.question}", "underline")
            print_hits(hits)


def _watch(job: _Job, watcher: Watcher) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with registered_if_embedded():
        while True:
            try:
                report = watcher.poll(partial(job.read, skip_unmapped=True))
                if report and (
                    report.turns.added or report.actions or report.memories or report.warnings
                ):
                    job.show(report)
            except (Unavailable, InvalidInput) as error:
                complain(f"warning: {error}")
                time.sleep(10 * _POLL_SECONDS)
            time.sleep(_POLL_SECONDS)


def _user_map(pairs: list[str]) -> dict[str, str]:
    users = {}
    for pair in pairs:
        theirs, _, ours = pair.rpartition("=")
        if not theirs or not ours.strip():
            raise InvalidInput(f"--map-user {pair!r} is not clear. Write it as THEIRS=OURS.")
        users[theirs] = ours
    return users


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
    if report.actions:
        parts.append(f"{count(report.actions, 'new action')} for the journal")
    if turns.deleted:
        parts.append(f"{turns.deleted:,} deleted before and left out")
    if report.passed_over:
        parts.append(f"{report.passed_over:,} left out as harness text or abandoned")
    say(f"Read {count(report.files, 'file')}: {', '.join(parts)}.")
    for scope in report.scopes:
        say(f"  in {describe(scope)}", "dim")
    if report.unencoded:
        unencoded = count(report.unencoded, "turn")
        say(f"{unencoded} can be found by their words only. `keepwell reindex` adds their meaning.")
    if report.memories:
        outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in report.memories.items())
        say(f"Imported memories: {outcomes}.")
        for run in report.runs:
            say(f"  to take them back: keepwell undo {run}", "dim")
    if report.consolidated:
        print_consolidation(_together(report.consolidated))


def _together(reports: list[ConsolidationReport]) -> ConsolidationReport:
    """The scopes' reports as one. Each had a run of its own, which `keepwell runs` lists."""
    if len(reports) == 1:
        return reports[0]
    totals = {
        name: reduce(add, (getattr(report, name) for report in reports))
        for name in (
            "turns",
            "passed_over",
            "promoted",
            "proposed",
            "observed",
            "flagged",
            "refused",
            "judged",
        )
    }
    spent = [report.usage for report in reports if report.usage]
    return replace(reports[0], run_id=None, usage=reduce(add, spent) if spent else None, **totals)
