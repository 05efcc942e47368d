"""`keepwell records`, `sessions` and `profile`."""

from typing import Annotated

import typer

from keepwell.cli.filters import Kinds, Metadata, Since, Until, metadata_in
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import print_json, print_record, say
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.text import count

app = typer.Typer()


@app.command()
@scoped
def records(
    where: ScopeOptions,
    stage: Annotated[Stage, typer.Option(help="Only records at this stage.")] = Stage.DURABLE,
    status: Annotated[Status | None, typer.Option(help="Only those of this status.")] = None,
    kinds: Kinds = None,
    metadata: Metadata = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """List records, in all your projects. By default, those in force."""
    with where.everywhere() as memory:
        found = list(
            memory.records(
                stage=stage,
                status=status or HOLDING,
                kinds=kinds or None,
                metadata=metadata_in(metadata),
                since=since,
                until=until,
            )
        )
    if as_json:
        print_json(found)
        return
    for record in found:
        print_record(record)
    say(f"{count(len(found), 'record')}.", "dim")


@app.command()
@scoped
def sessions(
    where: ScopeOptions,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1, help="How many at most.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List conversations, in all your projects, the latest first."""
    with where.everywhere() as memory:
        found = memory.sessions(since=since, until=until, limit=limit)
    if as_json:
        print_json(found)
        return
    for one in found:
        say(" ".join(one.title.split()) or one.id, "bold")
        when, turns = f"{one.ended_at.astimezone():%Y-%m-%d %H:%M}", count(one.turns, "turn")
        about = [when, turns, one.agent, one.scope.get("project"), one.id]
        say(f"  {' · '.join(filter(None, about))}", "cyan")
    say(f"{count(len(found), 'conversation')}.", "dim")


@app.command()
@scoped
def profile(
    where: ScopeOptions,
    per_kind: Annotated[int, typer.Option(min=1, help="How many records of each kind.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Show what is known about you here, by kind."""
    with where.memory() as memory:
        found = memory.profile(per_kind=per_kind)
    if as_json:
        print_json(found)
        return
    for section in found.sections.values():
        for record in section:
            print_record(record)
    if found.left_out:
        say(f"{count(found.left_out, 'older record')} left out. Raise --per-kind.", "dim")
    elif not found.sections:
        say(f"Nothing is known about {found.user} in this scope.")
