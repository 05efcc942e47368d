"""`keepwell journal`."""

from datetime import datetime
from typing import Annotated

import typer

from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import print_json, say
from keepwell.domain.timestamps import zone_argument
from keepwell.journal.wording import describe
from keepwell.language.dates import periods

app = typer.Typer()

_ENTRY_TOKENS = 600
_WHEN = "A date or words such as yesterday, in this machine's time zone, or an exact time."


@app.command()
@scoped
def journal(
    where: ScopeOptions,
    since: Annotated[str | None, typer.Option(help=f"From when. {_WHEN}")] = None,
    until: Annotated[str | None, typer.Option(help="Until when. A day is included.")] = None,
    path: Annotated[str | None, typer.Option(help="Only work on this file or folder.")] = None,
    session: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many conversations at most.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Show what each conversation asked for, changed, fixed and left open, the latest first."""
    with where.memory() as memory:
        start, end = _period(since)[0], _period(until)[1]
        entries = memory.journal(since=start, until=end, path=path, session=session, limit=limit)
    if as_json:
        print_json(entries)
        return
    if not entries:
        say("No conversation matches in this scope. Check --user and --project.")
    for entry in entries:
        say(f"{entry.started_at.astimezone():%Y-%m-%d %H:%M} · session {entry.session_id}", "bold")
        say(f"{describe(entry, _ENTRY_TOKENS)}\n")


def _period(when: str | None) -> tuple[datetime | str | None, datetime | str | None]:
    """The start and the end of the day or the week that `when` names, or else `when` twice."""
    zone = zone_argument(None)
    named = periods(when or "", datetime.now(zone), zone)
    if named and named[0].span == (0, len(when or "")):
        return named[0].start, named[0].end
    return when, when
