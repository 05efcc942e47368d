"""`keepwell remember`, `remember-many` and `propose`."""

from collections.abc import Callable
from datetime import timedelta
from typing import Annotated

import typer

from keepwell.cli.options import AsJson, ScopeOptions, scoped, within_labels
from keepwell.cli.output import print_json, print_receipt

app = typer.Typer()


def _command(call: str) -> Callable[..., None]:
    @scoped
    def command(
        where: ScopeOptions,
        text: Annotated[str, typer.Argument(help="One statement that makes sense alone.")],
        kind: Annotated[str, typer.Option(help="Such as decision or instruction.")] = "fact",
        key: Annotated[
            str | None, typer.Option(help="Name a single-valued fact; a new value replaces it.")
        ] = None,
        pin: Annotated[bool, typer.Option("--pin", help="Put it in every context.")] = False,
        ttl_days: Annotated[
            int | None, typer.Option(min=1, max=365_000, help="Days until it expires.")
        ] = None,
        within: Annotated[
            list[str] | None, typer.Option(help="Keep only this label (repeatable), or `global`.")
        ] = None,
        supersedes: Annotated[
            list[str] | None, typer.Option(help="The id of a record that it replaces.")
        ] = None,
        source: Annotated[
            list[str] | None, typer.Option(help="A file or URL that it rests on (repeatable).")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        with where.memory() as memory:
            receipt = getattr(memory, call)(
                text,
                kind=kind,
                key=key,
                pinned=pin,
                ttl=timedelta(days=ttl_days) if ttl_days else None,
                within=within_labels(within),
                supersedes=[memory.get(one).id for one in supersedes or ()],
                sources=[{"url" if "://" in one else "path": one} for one in source or ()],
            )
        print_receipt(receipt, as_json)

    return command


app.command("remember", help="Keep a statement as your own word.")(_command("remember"))
app.command("propose", help="Offer a model's claim; the policy decides.")(_command("propose"))


@app.command("remember-many")
@scoped
def remember_many(
    where: ScopeOptions,
    texts: Annotated[list[str], typer.Argument(help="Statements that each make sense alone.")],
    kind: Annotated[str, typer.Option(help="Such as decision or instruction.")] = "fact",
    as_json: AsJson = False,
) -> None:
    """Keep several statements as your own word, all or none."""
    with where.memory() as memory:
        receipts = memory.remember_many([{"text": text, "kind": kind} for text in texts])
    if as_json:
        print_json(receipts)
        return
    for receipt in receipts:
        print_receipt(receipt, as_json=False)
