"""A conversation as a person reads it: its turns, what was kept from it, and what it was given."""

from collections import defaultdict

from keepwell.admin import mentions
from keepwell.db import browsing, traces
from keepwell.db.transaction import Transaction
from keepwell.domain.browsing import Transcript, Window, window_start
from keepwell.domain.errors import NotFound
from keepwell.domain.trace import Trace
from keepwell.domain.turn import Turn


def turn_with_id(tx: Transaction, turn_id: str) -> Turn:
    if not (found := browsing.turns_by_id(tx, [turn_id])):
        raise NotFound(f"This scope has no turn {turn_id[:60]!r}. Its session may be deleted.")
    return found[0]


def read(tx: Transaction, turn_id: str, page: int | None, size: int) -> Transcript:
    """A page of the conversation that has this turn. By default, the page that it is on."""
    turn = turn_with_id(tx, turn_id)
    before, total = browsing.place_in_session(tx, turn)
    start = window_start(total, before // size + 1 if page is None else page, size)
    turns = browsing.session_page(tx, turn, start, size)
    recalls: defaultdict[str, list[Trace]] = defaultdict(list)
    prompts = browsing.prompt_starts(tx, turn, traces.QUERY_CHARS)
    shown = {one.id for one in turns}
    for trace in traces.of_session(tx, turn.session_id):
        is_here = trace.scope.get("project") == turn.scope.get("project")
        if is_here and (prompt := _prompt_of(trace, prompts) or turns[0].id) in shown:
            recalls[prompt].append(trace)
    found = [hit.id for some in recalls.values() for trace in some for hit in trace.hits]
    return Transcript(
        turns=Window(turns, start, total),
        kept=browsing.records_citing(tx, list(shown)),
        recalls=recalls,
        recalled=mentions.by_id(tx, found),
    )


def _prompt_of(trace: Trace, prompts: list[browsing.Prompt]) -> str | None:
    """The prompt with the query's words, or else any, that is nearest to it in time."""
    same = [one for one in prompts if one.text.strip() == trace.query.strip()]
    nearest = min(same or prompts, key=lambda one: abs(one.said_at - trace.at), default=None)
    return nearest.id if nearest else None
