"""`keepwell hook`, `capture` and `precedents`."""

from pathlib import Path
from typing import Annotated

import typer

from keepwell.agents.capture.controls import Controls
from keepwell.agents.hook.paths import home_path, hooks_folder
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import about, print_json, say
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import count

app = typer.Typer()
capture = typer.Typer(help="Control what is captured from conversations.", no_args_is_help=True)
app.add_typer(capture, name="capture")


@app.command(context_settings={"ignore_unknown_options": True})
def hook(arguments: Annotated[list[str], typer.Argument(metavar="AGENT")]) -> None:
    """Handle one event of an agent from standard input. `keepwell install` sets this up.

    Takes --user, --project, --no-project, --agent and --home. With --await-start it waits for a
    service that is starting. It always exits with 0.
    """
    from keepwell.agents.hook.client import run_hook

    run_hook(arguments)


@app.command()
@scoped
def precedents(
    where: ScopeOptions,
    action: Annotated[str, typer.Argument(help="A command, or what is about to be done.")],
    as_json: AsJson = False,
) -> None:
    """Show the decisions and rules that bear on an action, and those that it goes against."""
    with where.memory() as memory:
        found = memory.precedents(action)
    if as_json:
        print_json(found)
        return
    if not found:
        say("No decision or rule bears on this.")
    for precedent in found:
        say(precedent.text, "bold")
        if precedent.record:
            say(f"  {about(precedent.record)}", "cyan")
        if precedent.conflicts:
            verb = "goes" if precedent.clear else "appears to go"
            say(f"  The action {verb} against this: {precedent.reason}.", "red")


@capture.command()
@scoped
def pause(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Store none of your conversations until you resume. Memory still arrives."""
    with where.memory() as memory:
        memory.pause_capture(True)
    _print_status(where, as_json)


@capture.command()
@scoped
def resume(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Store conversations again, from now on."""
    with where.memory() as memory:
        memory.pause_capture(False)
    _print_status(where, as_json)


@capture.command()
@scoped
def exclude(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Keep the hooks out of this project: nothing is captured, and nothing is injected."""
    _controls().exclude(_project(where))
    _print_status(where, as_json)


@capture.command()
@scoped
def include(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Let the hooks back into this project."""
    _controls().include(_project(where))
    _print_status(where, as_json)


@capture.command()
@scoped
def temporary(
    where: ScopeOptions,
    session: Annotated[str, typer.Argument(help="The conversation's session id.")],
    as_json: AsJson = False,
) -> None:
    """Delete what is stored of one conversation, and store no more of it."""
    with where.memory() as memory:
        conversation = memory.session(session)
        _controls().make_temporary(session)
        deleted = conversation.delete()
    if as_json:
        print_json({"deleted": deleted})
    else:
        say(f"Deleted {count(deleted, 'turn')}. No more of this conversation is stored.")


@capture.command()
@scoped
def status(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Show whether capture is paused, and which projects are excluded."""
    _print_status(where, as_json)


def _print_status(where: ScopeOptions, as_json: bool) -> None:
    with where.memory() as memory:
        paused = memory.capture_paused()
    excluded = _controls().excluded()
    if as_json:
        print_json({"paused": paused, "excluded": excluded})
        return
    say("Capture is paused." if paused else "Capture is on.")
    for project in excluded:
        say(f"  excluded: {project}")


def _controls() -> Controls:
    return Controls(Path(hooks_folder(home_path())))


def _project(where: ScopeOptions) -> str:
    if (project := where.scope().get("project")) is None:
        raise InvalidInput("This needs a project. Drop --no-project.")
    return project
