"""`keepwell search`, `correct`, `project`, `runs` and `undo`."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from keepwell.cli.options import AsJson, ScopeOptions, Yes, scoped
from keepwell.cli.output import agrees, print_json, print_skipped, say
from keepwell.domain.governance import Correction, Merge
from keepwell.domain.scope import describe
from keepwell.domain.text import count

app = typer.Typer()
projects = typer.Typer(help="List projects, or join two names for one.")
app.add_typer(projects, name="project")

_Plan = TypeVar("_Plan", Correction, Merge)
_SNIPPET_CHARS = 80


@app.command()
@scoped
def search(
    where: ScopeOptions,
    text: Annotated[str, typer.Argument(help="The exact words, in any letter case.")],
    ended: Annotated[bool, typer.Option("--ended", help="Include ended records.")] = False,
    turns: Annotated[int, typer.Option(min=1, help="How many turns at most.")] = 200,
    as_json: AsJson = False,
) -> None:
    """Show every mention in pins, blocks, records and turns, across projects and agents."""
    with where.everywhere() as memory:
        found = memory.search(text, ended=ended, turns=turns)
    if as_json:
        print_json(found)
        return
    for mention in found:
        start = max(mention.text.lower().find(text.lower()) - _SNIPPET_CHARS, 0)
        say(" ".join(mention.text[start : start + len(text) + 2 * _SNIPPET_CHARS].split()), "bold")
        say(f"  {mention.kind} · {describe(mention.scope)} · {mention.id}", "cyan")
    is_cut = sum(mention.turn is not None for mention in found) == turns
    say(count(len(found), "mention") + (". --turns shows older turns." if is_cut else "."), "dim")


@app.command()
@scoped
def correct(
    where: ScopeOptions,
    old: Annotated[str, typer.Argument(help="The name that is out of date.")],
    new: Annotated[str, typer.Argument(help="What it should be.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Preview a rename across every agent's memory, then make it as one run that can be undone."""

    def show(plan: Correction) -> bool:
        for change in plan.changes:
            say(f"{change.kind} · {describe(change.scope)}", "cyan")
            say(f"  - {change.before}", "red")
            say(f"  + {change.after}", "green")
        print_skipped(plan.skipped)
        say(f"{count(len(plan.changes), 'change')}. {count(plan.turns, 'turn')} stay as said.")
        return bool(plan.changes)

    with where.everywhere() as memory:
        _preview_then_apply(lambda apply: memory.correct(old, new, apply=apply), show, yes, as_json)


@projects.command("merge")
@scoped
def merge(
    where: ScopeOptions,
    merged: Annotated[str, typer.Argument(help="The name that goes.")],
    kept: Annotated[str, typer.Argument(help="The name that stays.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make one project's name another name for a second, as one run that can be undone."""

    def show(plan: Merge) -> bool:
        for record in plan.records:
            say(f"  {record.text}")
        moved = f"{count(len(plan.records), 'record')} and {count(plan.turns, 'turn')}"
        say(f"{moved} of yours, and all that others have there: {merged} → {kept}")
        return True

    with where.everywhere() as memory:
        _preview_then_apply(
            lambda apply: memory.merge_projects(merged, kept, apply=apply), show, yes, as_json
        )


def _preview_then_apply(
    act: Callable[[bool], _Plan], show: Callable[[_Plan], bool], yes: bool, as_json: bool
) -> None:
    plan = act(yes)
    if as_json:
        print_json(plan)
        return
    if show(plan) and not yes and agrees("Apply this?"):
        preview, plan = plan, act(True)
        if isinstance(plan, Correction):
            print_skipped([one for one in plan.skipped if one not in preview.skipped])
    if plan.run_id:
        say(f"Done. To take it back: keepwell undo {plan.run_id}", "bold")
    else:
        say("Nothing was changed. --yes applies a change without asking.")


@projects.command("list")
@scoped
def list_projects(where: ScopeOptions, as_json: AsJson = False) -> None:
    """List the projects that you have memory in."""
    with where.everywhere() as memory:
        names = sorted({scope["project"] for scope in memory.scopes() if "project" in scope})
    if as_json:
        print_json(names)
    else:
        say("\n".join(names) or "There are no projects yet.")


@app.command()
@scoped
def runs(
    where: ScopeOptions,
    id: Annotated[str | None, typer.Argument(help="Show this run's receipt.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the latest runs, or every write of one."""
    with where.everywhere() as memory:
        receipt = None if id is None else memory.run_receipt(id)
        listed = [receipt.run] if receipt else memory.runs()
    if as_json:
        print_json(receipt or listed)
        return
    if not listed:
        say("There are no runs yet.")
    for run in listed:
        undone = ", partly undone" if run.left_alone else ", undone"
        state = count(run.changes, "change") + (undone if run.undone_by else "")
        say(f"{run.id} {run.started_at:%Y-%m-%d %H:%M} {run.name}: {state}", "bold")
        if run.usage:
            say(f"  judge: {run.usage}", "dim")
    if receipt:
        print_skipped(receipt.run.left_alone)
        for write in receipt.writes:
            say(f"  {write.action}: {write.after['text']}")
        for block_write in receipt.block_writes:
            say(f"  block {block_write.block_id}: {block_write.after}")


@app.command()
@scoped
def undo(
    where: ScopeOptions,
    run: Annotated[str, typer.Argument(help="A run's id, from `keepwell runs`.")],
    as_json: AsJson = False,
) -> None:
    """Reverse a run. What has changed since is reported and left alone."""
    with where.everywhere() as memory:
        report = memory.undo(run)
    if as_json:
        print_json(report)
        return
    print_skipped(report.skipped)
    say(f"Reversed {count(len(report.reversed), 'change')}. To redo: keepwell undo {report.run_id}")
