"""Gathering what goes into a context."""

from dataclasses import replace
from datetime import tzinfo

from keepwell.db import blocks, records, shadows
from keepwell.db.transaction import Transaction
from keepwell.domain.filters import Filter
from keepwell.domain.hit import Context, Layer
from keepwell.domain.tokens import TokenCounter
from keepwell.journal import handoff
from keepwell.journal.answers import answers
from keepwell.recall.context import ContextBuilder
from keepwell.recall.query import Found, Query
from keepwell.recall.search import Search
from keepwell.recall.work import journal_query, with_entries

_HITS = 20
_FEWEST_TOKENS_A_RULE = 8


def assemble(
    tx: Transaction,
    search: Search,
    text: str | None,
    *,
    budget: int,
    count_tokens: TokenCounter,
    with_handoff: bool | None,
    zone: tzinfo,
    filter: Filter,
) -> tuple[Context, Found]:
    """The context for the prompt `text`, and what a trace of it would hold."""
    builder = ContextBuilder(budget, count_tokens, zone)
    standing, unread = records.standing(tx, budget // 2 // _FEWEST_TOKENS_A_RULE)
    builder.add_standing(shadows.unshadowed(tx, standing, None), unread, blocks.visible(tx))
    session = tx.scope.get("session")
    if with_handoff is None:
        with_handoff = text is None or handoff.is_due(tx, session)
    if with_handoff:
        builder.add_handoff(handoff.handoff(tx, session), alone=text is None)
    if text is None:
        return builder.build(), Found(tx.visible)
    query = Query(
        text=text,
        limit=_HITS,
        filter=filter,
        unasked=True,
        shown=set(builder.shown),
        zone=zone,
    )
    asked = journal_query(query)
    entries = answers(tx, asked) if asked else []
    if asked and asked.period:
        query = replace(query, filter=Filter(since=asked.period.start, until=asked.period.end))
    elif entries:  # They say what the turns would, and better.
        query = replace(query, layers=[Layer.SEMANTIC])
    found = search.within(tx, query)
    found.hits = with_entries(entries, found.hits, len(entries) + _HITS)
    built = builder.build(found.hits, found.notices)
    found.hits = [hit for hit in found.hits if hit.id in builder.shown]
    found.left_out += built.left_out
    return built, found
