"""`keepwell consolidate`."""

import typer

from keepwell.cli.judging import judge_or_extractor, print_judging
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import about, complain, print_json, say
from keepwell.connecting import connect
from keepwell.domain.consolidation import ConsolidationReport, JudgeStopped
from keepwell.domain.text import count

app = typer.Typer()


@app.command("consolidate")
@scoped
def consolidate_command(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Keep what is worth keeping from the turns that are new.

    Covers all of your projects and agents, unless --project, --no-project or --agent names one.
    """
    extractor = judge_or_extractor()
    show = print_json if as_json else print_consolidation
    with connect() as store:
        memory = store.scope(**where.given())
        try:
            report = (memory if where.no_project else memory.inspect()).consolidate(extractor)
        except JudgeStopped as stopped:
            if stopped.report.turns:
                show(stopped.report)
            raise
    show(report)


def print_consolidation(report: ConsolidationReport) -> None:
    if not report.turns:
        say("Nothing new to consolidate.")
        return
    say(
        f"Consolidated {count(report.turns, 'turn')}: {len(report.promoted):,} promoted,"
        f" {len(report.proposed):,} proposed, {len(report.observed):,} observed,"
        f" {report.passed_over:,} passed over."
    )
    for verb, records in (
        ("kept", report.promoted),
        ("proposed", report.proposed),
        ("flagged", report.flagged),
    ):
        for record in records:
            say(f"{verb}: {record.text}", "bold")
            say(f"  {about(record)}", "cyan")
    for reason in dict.fromkeys(report.refused):
        complain(f"warning: not kept: {reason}")
    if report.proposed:
        say("Proposals wait for `keepwell review`.")
    print_judging(report)
    if report.run_id:
        say(f"Run {report.run_id}", "dim")
