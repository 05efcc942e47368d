"""`keepwell recall` and `keepwell context`."""

from typing import Annotated

import typer

from keepwell.cli.options import AsJson, Where, scoped
from keepwell.cli.output import complain, count, print_hits, print_json, say

app = typer.Typer()


@app.command()
@scoped
def recall(
    where: Where,
    query: Annotated[str, typer.Argument(help="A question, or some words.")],
    limit: Annotated[int, typer.Option(min=1, help="How many hits at most.")] = 10,
    as_of: Annotated[str | None, typer.Option(help="Show what held at this time.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find records and turns, with who said each, when and where."""
    with where.memory() as memory:
        hits = memory.recall(query, limit=limit, as_of=as_of)
    if as_json:
        print_json(hits)
    else:
        print_hits(hits)


@app.command()
@scoped
def context(
    where: Where,
    query: Annotated[str | None, typer.Argument(help="The prompt to find memory for.")] = None,
    budget: Annotated[int, typer.Option(min=1, help="How many tokens at most.")] = 2000,
    session: Annotated[str | None, typer.Option(help="The conversation in hand.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the text that an agent would be given for a prompt."""
    with where.memory() as memory:
        built = memory.context(query, budget=budget, session=session)
    if as_json:
        print_json(built)
        return
    if built.text:
        say(built.text)
    if built.left_out:
        complain(f"Left out: {count(len(built.left_out), 'item')}. --json says which and why.")
