"""`keepwell recall`, `context`, `traces` and `reindex`."""

from typing import Annotated

import typer
from rich.console import Console

from keepwell.cli.filters import Kinds, Metadata, Since, Until, metadata_in
from keepwell.cli.options import AsJson, ScopeOptions, scoped
from keepwell.cli.output import complain, print_hits, print_json, say
from keepwell.connecting import connect
from keepwell.domain.scope import describe
from keepwell.domain.text import count
from keepwell.domain.trace import Trace
from keepwell.inference.choice import choose_encoder

app = typer.Typer()

_RECENT = 10


@app.command()
@scoped
def recall(
    where: ScopeOptions,
    query: Annotated[str, typer.Argument(help="A question, or some words.")],
    limit: Annotated[int, typer.Option(min=1, help="How many hits at most.")] = 10,
    as_of: Annotated[str | None, typer.Option(help="Show what held at this time.")] = None,
    kinds: Kinds = None,
    metadata: Metadata = None,
    since: Since = None,
    until: Until = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each signal's share, and what was left out.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find records and turns, with who said each, when and where."""
    with where.memory() as memory:
        hits = memory.recall(
            query,
            limit=limit,
            as_of=as_of,
            kinds=kinds or None,
            metadata=metadata_in(metadata),
            since=since,
            until=until,
        )
        latest = memory.traces(limit=_RECENT) if explain and not as_json else []
    if as_json:
        print_json(hits)
        return
    print_hits(hits)
    if explain:
        say("\nWhy:", "bold")
        for number, hit in enumerate(hits, 1):
            say(f"{number}. {_shares(hit.score, hit.why)}")
        # Other processes leave traces too, so this one is known by its scores.
        scored = [(hit.id, hit.score) for hit in hits]
        own = (t for t in latest if [(hit.id, hit.score) for hit in t.hits] == scored)
        if trace := next(own, None):
            _print_remarks(trace)


@app.command()
@scoped
def context(
    where: ScopeOptions,
    query: Annotated[str | None, typer.Argument(help="The prompt to find memory for.")] = None,
    budget: Annotated[int, typer.Option(min=1, help="How many tokens at most.")] = 2000,
    session: Annotated[str | None, typer.Option(help="The current conversation.")] = None,
    kinds: Kinds = None,
    metadata: Metadata = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Print the text that an agent would be given for a prompt."""
    with where.memory() as memory:
        built = memory.context(
            query,
            budget=budget,
            session=session,
            kinds=kinds or None,
            metadata=metadata_in(metadata),
            since=since,
            until=until,
        )
    if as_json:
        print_json(built)
        return
    if built.text:
        say(built.text)
    if built.left_out:
        complain(f"Left out: {count(len(built.left_out), 'item')}. --json says which and why.")


@app.command()
@scoped
def traces(
    where: ScopeOptions,
    record: Annotated[str | None, typer.Argument(help="Only recalls of this record.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many recalls at most.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest recalls: what was asked, what was shown, and what was left out."""
    with where.memory() as memory:
        latest = memory.inspect().traces(record, limit=limit)
    if as_json:
        print_json(latest)
        return
    if not latest:
        say("No recall has left a trace in this scope.")
    for trace in latest:
        say(f"{trace.at:%Y-%m-%d %H:%M:%S} {trace.call}: {' '.join(trace.query.split())}", "bold")
        for hit in trace.hits:
            say(f"{hit.id} {_shares(hit.score, hit.why)}")
        _print_remarks(trace)


@app.command()
@scoped
def reindex(
    where: ScopeOptions,
    encoder: Annotated[
        str | None, typer.Option(help="A name, folder or URL#model. Default: KEEPWELL_ENCODER.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Encode what lacks this encoder's vectors, for every user unless told. It can be resumed."""
    chosen = choose_encoder(encoder) if encoder else None
    with connect(encoder=chosen) as store, Console(stderr=True).status("Encoding"):
        # A store that only holds shared records has no users, but any handle reaches those.
        users = store.users() if where == ScopeOptions() else []
        scopes = [{"user": user} for user in users] or [dict(where.given())]
        done = sum(store.scope(**scope).inspect().reindex() for scope in scopes)
    if as_json:
        print_json({"encoded": done})
        return
    say(f"Encoded {count(done, 'row')}.")
    if encoder:
        say("Set KEEPWELL_ENCODER to this encoder wherever Keepwell runs.", "dim")


def _shares(score: float, why: dict[str, float]) -> str:
    largest_first = sorted(why.items(), key=lambda share: -abs(share[1]))
    return f"{score:.2f} = " + ", ".join(f"{name} {share:+.2f}" for name, share in largest_first)


def _print_remarks(trace: Trace) -> None:
    say(f"Searched: {'; '.join(map(describe, trace.scopes))}", "dim")
    for item in trace.left_out:
        say(f"Left out {item.id}: {item.reason}", "dim")
    for notice in trace.notices:
        say(notice, "yellow")
