"""`keepwell roles ...`."""

from itertools import groupby
from typing import Annotated

import typer

from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.connecting import connect
from keepwell.domain.access import Grant, Right
from keepwell.domain.scope import LABELS
from keepwell.domain.text import count

app = typer.Typer()
roles = typer.Typer()
app.add_typer(roles, name="roles", help="List, add and check roles and their rights.")

RoleName = Annotated[str, typer.Argument(help="The role.")]
Rights = Annotated[list[str], typer.Argument(help=f"Any of: {', '.join(Right)}.")]


@roles.callback(invoke_without_command=True)
def list_unless_told(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_roles(as_json)


@roles.command("list")
def list_roles(as_json: AsJson = False) -> None:
    """List each role's rights."""
    with connect() as store:
        _print(store.roles.grants(), as_json)


@roles.command("add", help="Add a role with these rights. It is the same as `grant`.")
@roles.command()
def grant(
    role: RoleName,
    rights: Rights,
    label: Annotated[
        list[str] | None,
        typer.Option(help="Only on scopes with exactly these labels (repeatable)."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give a role rights. A role exists from its first grant."""
    with connect() as store:
        store.roles.grant(role, *rights, labels=label or None)
        _print([one for one in store.roles.grants() if one.role == role], as_json)


@roles.command()
def revoke(role: RoleName, rights: Rights, as_json: AsJson = False) -> None:
    """Take rights from a role, and so from all its keys."""
    with connect() as store:
        store.roles.revoke(role, *rights)
        _print([one for one in store.roles.grants() if one.role == role], as_json)
    if not as_json:
        say("The canary alerts on this loss until you run `keepwell roles check --accept`.", "dim")


@roles.command()
def check(
    accept: Annotated[
        bool, typer.Option("--accept", help="The rights taken away so far were meant to go.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write and read back as every role, keeping nothing. Exits with 1 if one has lost access."""
    with connect() as store:
        if accept:
            store.roles.accept_losses()
        checks = store.roles.check()
    failed = [one for one in checks if one.problem]
    if as_json:
        print_json(checks)
    else:
        for one in failed:
            say(f"{one.role} cannot use {one.right}: {one.problem}", "red")
        say(f"{len(checks) - len(failed)} of {count(len(checks), 'right')} work.")
    raise typer.Exit(1 if failed else 0)


def _print(grants: list[Grant], as_json: bool) -> None:
    if as_json:
        print_json(grants)
        return
    for role, own in groupby(grants, lambda one: one.role):
        say(f"{role}: {', '.join(map(_described, own))}")


def _described(one: Grant) -> str:
    labels = "+".join(one.required_labels) or "no labels"
    if set(one.allowed_labels) != set(LABELS):
        return f"{one.right} (on exactly {labels})"
    return f"{one.right} (within a {labels})" if one.required_labels else one.right
