"""`keepwell audit`, `maintain` and `erase`."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from keepwell.admin.erasure import erase_files
from keepwell.admin.home_files import HomeFiles
from keepwell.cli.options import AsJson, ScopeOptions, Yes, scoped
from keepwell.cli.output import agrees, print_json, print_record, say
from keepwell.connecting import connect
from keepwell.db.embedded.home import Home
from keepwell.domain.access import Grant
from keepwell.domain.errors import InvalidInput
from keepwell.domain.governance import AuditReport, Erasure, Severity
from keepwell.domain.scope import LABELS, describe
from keepwell.domain.text import count

app = typer.Typer()

_STYLES = {Severity.HIGH: "red", Severity.MEDIUM: "yellow", Severity.LOW: "dim"}


@app.command()
@scoped
def audit(
    where: ScopeOptions,
    fail_on: Annotated[
        Severity | None, typer.Option(help="Exit with 1 on a finding this grave or worse.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Also write the report to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Report what deserves a look, and who may do what. An admin gets every user's unless told."""
    with connect() as store:
        report = store.scope(**where.given()).audit()
        if where == ScopeOptions() and report.grants is not None:
            report = store.audit()
    if html:
        html.write_text(_as_html(report), encoding="utf-8")
    if as_json:
        print_json(report)
    else:
        _print_audit(report)
    if fail_on and any(finding.severity.reaches(fail_on) for finding in report.findings):
        raise typer.Exit(1)


def _print_audit(report: AuditReport) -> None:
    for finding in report.findings:
        say(f"{finding.severity} · {finding.code}: {finding.advice}", _STYLES[finding.severity])
        print_record(finding.record)
    say(f"{count(len(report.findings), 'finding')} in {count(report.records, 'record')}.", "bold")
    for (role, reach), rights in _rights(report).items():
        say(f"{role}, on {reach}: {', '.join(rights)}", "dim")


def _as_html(report: AuditReport) -> str:
    from jinja2 import Template

    source = files("keepwell.cli").joinpath("audit.html").read_text(encoding="utf-8")
    template: Template = Template(source, autoescape=True)
    return template.render(report=report, rights=_rights(report), describe=describe)


def _rights(report: AuditReport) -> dict[tuple[str, str], list[str]]:
    rights: dict[tuple[str, str], list[str]] = {}
    for grant in report.grants or ():
        rights.setdefault((grant.role, _reach(grant)), []).append(grant.right)
    return rights


def _reach(grant: Grant) -> str:
    required = " and ".join(grant.required_labels)
    if set(grant.allowed_labels) == set(LABELS):
        return f"scopes with a {required}" if required else "every scope"
    return f"scopes of just {required}" if required else "the global scope"


@app.command()
@scoped
def maintain(
    where: ScopeOptions,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what is due.")] = False,
    as_json: AsJson = False,
) -> None:
    """Expire, flag and archive what is due, as one run, and prune history by the policy."""
    with where.everywhere() as memory:
        report = memory.maintain(dry_run=dry_run)
    if as_json:
        print_json(report)
        return
    due = {"expired": report.expired, "stale": report.stale, "archived": report.archived}
    for state, records in due.items():
        for record in records:
            say(f"{state}: {record.text}")
    if report.run_id:
        say(f"To take it back: keepwell undo {report.run_id}", "bold")
    else:
        say("Nothing was changed." if any(due.values()) else "Nothing is due.")


@app.command()
def erase(
    user: Annotated[
        str | None, typer.Option(help="Whose memory. With --project or --record, yours by default.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Erase only this project's memory.")] = None,
    record: Annotated[str | None, typer.Option(help="Erase only the record with this id.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete a user's memory, one project or one record. This cannot be undone."""
    if user is None and project is None and record is None:
        raise typer.BadParameter("Say what to erase: --user, --project or --record.")
    scope = ScopeOptions(user=user, project=project).given()
    what = f"all memory of {scope['user']!r}" + (f" in the project {project!r}" if project else "")
    with connect() as store:
        if record is not None:
            what = f"the record {store.scope(**scope).inspect().get(record).text!r}"
        if not yes and not agrees(f"Erase {what} for good?"):
            raise InvalidInput("Nothing was erased. Answer y, or pass --yes.")
        receipt = store.erase(user=scope["user"], project=project, record=record)
    # A server cannot reach this machine's files.
    files = HomeFiles(Home().path)
    receipt = erase_files(files, None if record else scope, replace(receipt, warnings=()))
    if as_json:
        print_json(receipt)
    else:
        _print_erasure(receipt, is_record=record is not None)


def _print_erasure(receipt: Erasure, *, is_record: bool) -> None:
    records, turns = count(receipt.records, "record"), count(receipt.turns, "turn")
    if is_record:
        say(f"Erased {records}, and its words in {turns}. `keepwell search` finds other mentions.")
    else:
        say(f"Erased {records}, {count(receipt.blocks, 'block')}, {turns}.")
        if not (receipt.scopes or receipt.records):
            say("Nothing had that name. Names are exact: see `keepwell project list`.", "yellow")
    if receipt.paused:
        say("Capture is still paused.")
    for warning in receipt.warnings:
        say(warning, "yellow")
