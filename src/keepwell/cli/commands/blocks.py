"""`keepwell block ...`."""

from collections.abc import Callable
from typing import Annotated

import typer

from keepwell.cli.options import AsJson, ScopeOptions, scoped, within_labels
from keepwell.cli.output import print_json, say
from keepwell.domain.block import Block
from keepwell.domain.scope import describe

app = typer.Typer(name="block", help="Named texts that are in every context.")

Label = Annotated[str, typer.Argument(help="The block's label or id.")]


@app.command()
@scoped
def create(
    where: ScopeOptions,
    label: Label,
    value: Annotated[str, typer.Argument(help="Its text.")] = "",
    description: Annotated[str, typer.Option(help="What it is for.")] = "",
    limit: Annotated[int, typer.Option(min=1, help="Its size in characters, at most.")] = 2000,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse edits.")] = False,
    within: Annotated[
        list[str] | None, typer.Option(help="Keep only this label (repeatable), to share it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a block, attached to this scope."""
    with where.memory() as memory:
        block = memory.blocks.create(
            label,
            value,
            description=description,
            limit=limit,
            read_only=read_only,
            within=within_labels(within),
        )
    _print(block, as_json)


@app.command("list")
@scoped
def list_blocks(where: ScopeOptions, as_json: AsJson = False) -> None:
    """Show the blocks that this scope sees."""
    with where.memory() as memory:
        found = memory.blocks.list()
    if as_json:
        print_json(found)
        return
    if not found:
        say("This scope has no blocks.")
    for block in found:
        _print(block, as_json=False)


def _on_one_block(call: str) -> Callable[..., None]:
    @scoped
    def command(where: ScopeOptions, label: Label, as_json: AsJson = False) -> None:
        with where.memory() as memory:
            before = memory.blocks.get(label)
            _print(getattr(memory.blocks, call)(label) or before, as_json)

    return command


app.command("show", help="Show one block.")(_on_one_block("get"))
app.command("attach", help="Put a block in this scope's context.")(_on_one_block("attach"))
app.command("detach", help="Take a block out of it.")(_on_one_block("detach"))
app.command("delete", help="Remove a block for good.")(_on_one_block("delete"))


@app.command()
@scoped
def replace(
    where: ScopeOptions,
    label: Label,
    old: Annotated[str, typer.Argument(help="Text that is in the block exactly once.")],
    new: Annotated[str, typer.Argument(help="What to put in its place.")],
    as_json: AsJson = False,
) -> None:
    """Replace some text in a block."""
    with where.memory() as memory:
        _print(memory.blocks.replace(label, old, new), as_json)


@app.command()
@scoped
def insert(
    where: ScopeOptions,
    label: Label,
    text: Annotated[str, typer.Argument(help="The text to add.")],
    line: Annotated[int, typer.Option(help="After this line: 0 is the top, -1 the end.")] = -1,
    as_json: AsJson = False,
) -> None:
    """Add a line to a block."""
    with where.memory() as memory:
        _print(memory.blocks.insert(label, text, line=line), as_json)


@app.command("set")
@scoped
def configure(
    where: ScopeOptions,
    label: Label,
    description: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Its size in characters.")] = None,
    read_only: Annotated[
        bool | None, typer.Option("--read-only/--writable", help="Refuse or allow edits.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Change a block's settings."""
    with where.memory() as memory:
        blocks = memory.blocks
        block = blocks.configure(label, description=description, limit=limit, read_only=read_only)
    _print(block, as_json)


def _print(block: Block, as_json: bool) -> None:
    if as_json:
        print_json(block)
        return
    flags = ["attached" if block.attached else "detached", *["read-only"] * block.read_only]
    size = f"{len(block.value):,} of {block.limit:,} characters"
    say(" · ".join([block.label, *flags, size, describe(block.scope)]), "cyan")
    say(block.value)
