"""`keepwell policy ...`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.connecting import connect
from keepwell.domain.errors import InvalidInput
from keepwell.domain.policy import parse_policy

app = typer.Typer(name="policy", help="Read or change the write policy.")

PolicyFile = Annotated[Path, typer.Argument(help="A TOML file. Start from `policy show`.")]


@app.command()
def show(
    version: Annotated[int | None, typer.Option(help="An earlier version.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the policy as TOML, ready to be edited and applied."""
    with connect() as store:
        stored = store.policy.show(version)
    if as_json:
        print_json(stored)
    else:
        say(stored.source.rstrip())


@app.command()
def check(file: PolicyFile, as_json: AsJson = False) -> None:
    """Check a policy file without applying it."""
    policy = parse_policy(_read(file))
    if as_json:
        print_json(policy)
    else:
        say(f"{file} is a valid policy.")


@app.command()
def apply(file: PolicyFile, as_json: AsJson = False) -> None:
    """Make a file the policy, for writes from now on."""
    source = _read(file)
    with connect() as store:
        stored = store.policy.apply(source)
    if as_json:
        print_json(stored)
    else:
        say(f"Policy version {stored.version} is in force.")


def _read(file: Path) -> str:
    content = file.read_bytes()
    try:
        return content.decode(json.detect_encoding(content))  # Knows BOMs and UTF-16.
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
