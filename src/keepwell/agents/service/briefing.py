"""What the model is told when a task starts, after compaction, and with a prompt."""

from collections.abc import Iterator

from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.event import Event
from keepwell.agents.service.injection import Injection
from keepwell.domain import marker
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Context, Hit, Layer, SectionName
from keepwell.domain.record import Record
from keepwell.domain.turn import Role
from keepwell.language.rules import read_rule
from keepwell.memory import Memory
from keepwell.precedents import decisions
from keepwell.recall.context import record_line
from keepwell.store import Store

_BUDGET = 3000
_HITS_PER_PROMPT = 6
_DEEP_HITS = 200
_RESCUED = 3
_QUERY_CHARS = 2000
_QUOTES = 8
_QUOTE_CHARS = 400

_RECALLED = (SectionName.WORK, SectionName.RECORDS, SectionName.TURNS)
_OF_RECORDS = (SectionName.PINS, SectionName.INSTRUCTIONS, SectionName.RELEVANT_INSTRUCTIONS)
_REMEMBERED = "Remembered:"
_SETTLED = "Settled earlier in this conversation:"
_QUOTED = "The user's own words earlier in this conversation, oldest first:"


def brief(
    page: Injection, store: Store, conversation: Conversation, event: Event, trace: bool
) -> None:
    """Fill `page`, with what matters most first. A `trace` would keep the prompt."""
    memory, progress = store.scope(**conversation.progress.scope), conversation.progress
    # A subagent has its own task, so it gets the rules and decisions but no hand-off.
    handoff = progress.opening_due and not event.subagent
    query = _both_ends(event.prompt)
    context = _context(memory, query, conversation.id, handoff, trace)
    for notice in context.notices:
        conversation.tell_once(notice)
    for section in context.sections:
        for item in section.items if section.name not in _RECALLED else ():
            page.add(section.heading, item.text, item.id if section.name in _OF_RECORDS else None)
    if progress.opening_due or event.subagent:
        _add_opening(page, store, conversation, is_subagent=bool(event.subagent))
    # An outdated turn may come only with the present value, which the cut might leave out.
    new = [hit for hit in context.hits if not (hit.outdated_by or _is_in_view(hit, conversation))]
    # A model's records take no place from the rest, and come after them on a page that may fill.
    best = [hit for hit in new if not _is_a_models(hit)][:_HITS_PER_PROMPT]
    _add_hits(page, context, best)
    if sum(map(_is_a_models, context.hits)) >= _HITS_PER_PROMPT:
        for record in _crowded_out(memory, query, context):
            page.add(_REMEMBERED, record_line(record), record.id)
    _add_hits(page, context, list(filter(_is_a_models, new[:_HITS_PER_PROMPT])))


def _both_ends(prompt: str) -> str:
    """A traceback ends with its cause, and a paste is often followed by the question."""
    half = _QUERY_CHARS // 2
    return prompt if len(prompt) <= _QUERY_CHARS else f"{prompt[: half - 1]}\n{prompt[-half:]}"


def _is_a_models(hit: Hit) -> bool:
    return bool(hit.record and not hit.record.is_vouched_for)


def _add_hits(page: Injection, context: Context, hits: list[Hit]) -> None:
    wanted = {hit.id: hit for hit in hits}
    for section in context.sections:
        for item in section.items if section.name in _RECALLED else ():
            if hit := wanted.get(item.id):
                page.add(section.heading, item.text, hit.id if hit.record else None)


def _crowded_out(memory: Memory, query: str, context: Context) -> list[Record]:
    """A person's best records for the query, which a model's may have kept out of `context`."""
    hits = memory.recall(query, limit=_DEEP_HITS, layers=[Layer.SEMANTIC], trace=False)
    own = [hit.record for hit in hits if hit.record and hit.record.is_vouched_for]
    present = {hit.id for hit in context.hits}
    return [record for record in own[:_RESCUED] if record.id not in present]


def _context(memory: Memory, query: str, session: str, handoff: bool, trace: bool) -> Context:
    def within(budget: int) -> Context:
        return memory.context(query, budget=budget, session=session, handoff=handoff, trace=trace)

    try:
        return within(_BUDGET)
    except InvalidInput:  # The policy allows more pins than that. They come a page at a time.
        return within(100 * _BUDGET)


def _is_in_view(hit: Hit, conversation: Conversation) -> bool:
    """Whether it is a turn that the model still has before it."""
    source = hit.sources[0]
    if hit.record or source.session_id != conversation.id:
        return False
    is_later = not source.said_at or source.said_at.timestamp() > conversation.progress.compacted_at
    return is_later or hit.role is Role.SUMMARY


def _add_opening(
    page: Injection, store: Store, conversation: Conversation, *, is_subagent: bool
) -> None:
    memory = store.scope(**conversation.progress.scope)
    in_force = list(store.scope(**memory.scope, session=conversation.id).records())
    if conversation.progress.compacted_at and not is_subagent:
        own = [
            record
            for record in reversed(in_force)
            if record.is_vouched_for
            if any(source.session_id == conversation.id for source in record.sources)
        ]
        for record in own:
            page.add(_SETTLED, record_line(record), record.id)
        for line in _quotes(memory, conversation.id, own):
            page.add(_QUOTED, line)
    for record in decisions.of_project(in_force):
        page.add(decisions.HEADING, record_line(record), record.id)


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
