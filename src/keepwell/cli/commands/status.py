"""`keepwell status`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from keepwell.agents import health
from keepwell.agents.capture.controls import Controls
from keepwell.agents.hook.paths import home_path
from keepwell.agents.projects import follow_project
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import print_json, say
from keepwell.connecting import connect
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Record
from keepwell.judge.status import JudgeStatus, judge_status

app = typer.Typer()

_LISTED = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class FolderStatus:
    user: str
    project: str | None
    capture: str
    agents: list[health.AgentHealth]
    judge: JudgeStatus
    in_force: list[Record]
    waiting: list[Record]
    notices: list[str]


@app.command()
@scoped
def status(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Show this folder's project, the connected agents, the judge, and what is kept or waits."""
    found = _gather(where)
    if as_json:
        print_json(found)
        return
    say(f"Project: {found.project or 'none'}, for {found.user}. Capture is {found.capture}.")
    say("Agents:" if found.agents else "Agents: none. `keepwell install` connects them.")
    for agent in found.agents:
        heard = agent.heard_at and f"last heard from {agent.heard_at.astimezone():%Y-%m-%d %H:%M}"
        say(f"  {agent.title}: {heard or 'not heard from yet'}")
    say(f"Judge: {found.judge.summary}.")
    _print_records("In force", found.in_force, "records")
    _print_records("Waiting for review", found.waiting, "review")
    for notice in found.notices:
        say(notice, "yellow")


def _gather(where: ScopeOptions) -> FolderStatus:
    agents, judge, user = health.connected_agents(), judge_status(), where.given()["user"]
    with connect() as store:
        is_of_folder = where.project is None and not where.no_project
        renamed = follow_project(store, user, Path.cwd()) if is_of_folder else None
        memory = store.scope(**where.scope())
        project = memory.scope.get("project")
        capture = "paused" if memory.capture_paused() else "on"
        if Controls(Path(home_path(), "hooks")).excludes(project):
            capture = "off in this project"
        faults = [*(agent.fault for agent in agents), judge.fault, *health.service_faults()]
        return FolderStatus(
            user=user,
            project=project,
            capture=capture,
            agents=agents,
            judge=judge,
            in_force=list(memory.records()),
            waiting=list(memory.records(stage=Stage.PROPOSED)),
            notices=list(filter(None, [renamed, *faults])),
        )


def _print_records(heading: str, records: Sequence[Record], command: str) -> None:
    say(f"{heading}: {len(records):,}", "bold")
    for record in sorted(records, key=lambda one: one.valid_from, reverse=True)[:_LISTED]:
        say(f"  {record.id[:8]}  {' '.join(record.text.split())}")
    if len(records) > _LISTED:
        say(f"  `keepwell {command}` shows them all.", "dim")
