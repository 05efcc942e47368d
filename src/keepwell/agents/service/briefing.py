"""What the model is told when a task starts, after compaction, and with a prompt."""

import re
from collections.abc import Iterator

from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.service.injection import Injection, items_of
from keepwell.domain import marker
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Context, Hit, Layer
from keepwell.domain.record import Origin, Record
from keepwell.domain.turn import Role
from keepwell.language.rules import read_rule
from keepwell.memory import Memory
from keepwell.recall.context import record_line
from keepwell.store import Store

_BUDGET = 3000
_HITS_PER_PROMPT = 6
_QUERY_CHARS = 2000
_DECISIONS = 15
_QUOTES = 8
_QUOTE_CHARS = 400

_ABOUT_A_TURN = re.compile(r"(?: said|, summary)(?:,|$)")

_SETTLED = "Settled earlier in this conversation:"
_QUOTED = "The user's own words earlier in this conversation, oldest first:"
_DECIDED = "Decided in this project:"


def brief(
    page: Injection, store: Store, conversation: Conversation, prompt: str, trace: bool
) -> None:
    """Fill `page`, with what matters most first. A `trace` would keep the prompt."""
    memory = store.scope(**conversation.progress.scope)
    context = _context(memory, prompt[:_QUERY_CHARS], conversation.id, trace)
    for notice in context.notices:
        conversation.tell(notice)
    # An outdated turn may come only with the present value, which the cut might leave out.
    new = [hit for hit in context.hits if not (hit.outdated_by or _is_in_view(hit, conversation))]
    wanted = tuple(map(_wording, new[:_HITS_PER_PROMPT]))
    every = tuple(map(_wording, context.hits))
    recalled = []
    for heading, item in items_of(context.text):
        about, _, text = item.partition("] ")
        shown = text if _ABOUT_A_TURN.search(about) else item
        if shown.startswith(wanted):
            recalled.append((heading, item))
        elif not shown.startswith(every):
            page.add(heading, item)
    opening = _opening(store, conversation) if conversation.progress.opening_due else ()
    for heading, item in (*opening, *recalled):
        page.add(heading, item)


def _context(memory: Memory, query: str, session: str, trace: bool) -> Context:
    try:
        return memory.context(query, budget=_BUDGET, session=session, trace=trace)
    except InvalidInput:  # The policy allows more pins than that. They come a page at a time.
        return memory.context(query, budget=100 * _BUDGET, session=session, trace=trace)


def _wording(hit: Hit) -> str:
    """How a context's item for this hit begins: a record's whole line, or a turn's words."""
    return record_line(hit.record) if hit.record else marker.inert(hit.text)


def _is_in_view(hit: Hit, conversation: Conversation) -> bool:
    """Whether it is a turn that the model still has before it."""
    source = hit.sources[0]
    if hit.record or source.session_id != conversation.id:
        return False
    is_later = not source.said_at or source.said_at.timestamp() > conversation.progress.compacted_at
    return is_later or hit.role is Role.SUMMARY


def _opening(store: Store, conversation: Conversation) -> Iterator[tuple[str, str]]:
    memory = store.scope(**conversation.progress.scope)
    task = store.scope(**memory.scope, session=conversation.id)
    vouched = (record for record in task.records() if record.is_vouched_for)
    in_force = sorted(vouched, key=lambda record: record.valid_from, reverse=True)
    if conversation.progress.compacted_at:
        own = [r for r in in_force if any(s.session_id == conversation.id for s in r.sources)]
        yield from ((_SETTLED, record_line(record)) for record in own)
        yield from ((_QUOTED, line) for line in _quotes(memory, conversation.id, own))
    # Wider decisions come when a prompt calls for them, since this project may override them.
    decided = [r for r in in_force if "project" in r.scope and _settles_something(r)]
    yield from ((_DECIDED, record_line(record)) for record in decided[:_DECISIONS])


def _settles_something(record: Record) -> bool:
    """A choice counts whatever its kind: "db should be postgres" is filed under `system`."""
    if record.kind in ("decision", "non-goal"):
        return True
    return record.origin is Origin.USER_STATED and bool(read_rule(record.text).choices)


def _quotes(memory: Memory, session: str, kept: list[Record]) -> Iterator[str]:
    """The user's choices and prohibitions that became no record. A summary is never the source."""
    quoted = " ".join(source.quote or "" for record in kept for source in record.sources)
    found = [
        (turn, sentence)
        for turn in memory.session(session).turns()
        if turn.role is Role.USER
        for start, end in turn.own_spans
        if len(sentence := turn.text[start:end]) <= _QUOTE_CHARS and sentence not in quoted
        if (rule := read_rule(sentence)).choices or rule.bans
    ]
    for turn, sentence in found[-_QUOTES:]:
        # Recall leaves out the turns behind what was revoked or replaced, and so must this.
        hits = memory.recall(sentence, layers=[Layer.EPISODIC], trace=False)
        if any(hit.id == turn.id and not hit.outdated_by for hit in hits):
            yield marker.inert(f"- [{turn.said_at:%Y-%m-%d}, {turn.speaker} said] {sentence}")
