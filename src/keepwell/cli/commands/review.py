"""`keepwell review`, and the commands that read or change one record."""

from collections.abc import Callable
from typing import Annotated

import typer

from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import ask, cite, complain, print_json, print_receipt, print_record, say
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Receipt, Record
from keepwell.domain.text import count
from keepwell.memory import Memory

app = typer.Typer()

RecordId = Annotated[str, typer.Argument(help="A record's id, or its first few characters.")]
Reason = Annotated[str, typer.Option(help="Why, for the record's history.")]
NewText = Annotated[str | None, typer.Option(help="New wording.")]
NewKind = Annotated[str | None, typer.Option(help="A new kind.")]


@app.command()
@scoped
def review(
    where: ScopeOptions,
    observed: Annotated[
        bool, typer.Option("--observed", help="Go through what was only observed instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Go through what waits for review, in all your projects. --json only lists it."""
    with where.everywhere() as memory:
        queue = list(memory.records(stage=Stage.OBSERVED if observed else Stage.PROPOSED))
        if as_json:
            print_json(queue)
            return
        if not queue:
            say("Nothing is waiting for review.")
        for number, record in enumerate(queue, 1):
            say(f"\n{number} of {len(queue)}", "underline")
            _show_for_review(memory, record)
            if not _decide(memory, record):
                say(f"{count(len(queue) - number + 1, 'record')} not yet looked at.")
                return


def _show_for_review(memory: Memory, record: Record) -> None:
    print_record(record)
    say(f"  {memory.history(record.id)[-1].reason}", "dim")
    for source in record.sources:
        if source.quote:
            say(f"  > {' '.join(source.quote.split())}")
        say(f"    {cite(source)}", "dim")
    for rival in memory.would_replace(record.id):
        say(f"  would replace: {rival.text}", "yellow")


def _decide(memory: Memory, record: Record) -> bool:
    """Ask until there is a decision. False means that the reviewer has had enough."""
    while (answer := ask("[a]pprove, [e]dit, [r]eject, [s]kip or [q]uit?")) is not None:
        try:
            match answer.lower()[:1]:
                case "a" | "y":
                    receipt = memory.approve(record.id)
                case "e":
                    receipt = memory.approve(record.id, text=ask("New wording:") or "")
                case "r" | "n":
                    receipt = _reject(memory, record)
                case "s":
                    return True
                case "q":
                    return False
                case _:
                    continue
        except (InvalidInput, PolicyError) as error:
            complain(f"error: {error}")
            continue
        say(receipt.outcome, "green")
        return True
    return False


def _reject(memory: Memory, record: Record) -> Receipt:
    try:
        return memory.reject(record.id)
    except PolicyError:  # This policy wants a reason.
        return memory.reject(record.id, reason=ask("Why?") or "")


@app.command()
@scoped
def approve(
    where: ScopeOptions,
    id: RecordId,
    text: NewText = None,
    kind: NewKind = None,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """Put a waiting record in force."""
    with where.everywhere() as memory:
        print_receipt(memory.approve(id, text=text, kind=kind, reason=reason), as_json)


def _verdict(call: str) -> Callable[..., None]:
    @scoped
    def command(
        where: ScopeOptions, id: RecordId, reason: Reason = "", as_json: AsJson = False
    ) -> None:
        with where.everywhere() as memory:
            print_receipt(getattr(memory, call)(id, reason=reason), as_json)

    return command


for _call in ("reject", "revoke", "restore", "confirm"):
    app.command(_call, help=getattr(Memory, _call).__doc__)(_verdict(_call))


@app.command()
@scoped
def edit(
    where: ScopeOptions,
    id: RecordId,
    text: NewText = None,
    kind: NewKind = None,
    pin: Annotated[bool | None, typer.Option("--pin/--unpin", help="Pin or unpin it.")] = None,
    owner: Annotated[str | None, typer.Option(help="Who answers for it.")] = None,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """Change a record in place."""
    with where.everywhere() as memory:
        receipt = memory.edit(id, text=text, kind=kind, pinned=pin, owner=owner, reason=reason)
    print_receipt(receipt, as_json)


@app.command()
@scoped
def history(where: ScopeOptions, id: RecordId, as_json: AsJson = False) -> None:
    """Show who changed a record, when, why and how."""
    with where.everywhere() as memory:
        record, revisions = memory.get(id), memory.history(id)
    if as_json:
        print_json(revisions)
        return
    print_record(record)
    for one in revisions:
        say(f"{one.number}. {one.at:%Y-%m-%d %H:%M} {one.action} by {one.actor}: {one.reason}")
        for name, before in (one.before or {}).items():
            if before != one.after.get(name):
                say(f"     {name}: {before} → {one.after.get(name)}", "dim")
