"""The options that narrow a search or a listing."""

import json
from typing import Annotated, Any

import typer

from keepwell.domain.errors import InvalidInput

Kinds = Annotated[
    list[str] | None, typer.Option("--kind", help="Only records of this kind (repeatable).")
]
Metadata = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Only what has this in its metadata (repeatable)."),
]
Since = Annotated[str | None, typer.Option(help="From this date or time. No zone means UTC.")]
Until = Annotated[str | None, typer.Option(help="Before this date or time.")]


def metadata_in(pairs: list[str] | None) -> dict[str, Any]:
    """A value is JSON where it reads as that, so `n=1` is a number and `n='"1"'` is text."""
    metadata = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"--metadata takes KEY=VALUE, not {pair!r}.")
        try:
            metadata[key] = json.loads(value)
        except ValueError:
            metadata[key] = value
    return metadata
