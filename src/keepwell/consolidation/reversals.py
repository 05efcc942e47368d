"""Taking back a plan: the records that held it end, and the summaries that tell of it go stale."""

from collections.abc import Collection, Sequence

from keepwell.consolidation.finding import Reversal
from keepwell.consolidation.words import content_words, is_negated
from keepwell.db import consolidation
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import CreatedFrom, Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.turn import Role, Turn
from keepwell.writing import review

_REASON = "the user took it back later in the session"


def take_back(tx: Transaction, reversal: Reversal) -> list[Record]:
    """End what this session alone had settled on and the user now drops."""
    turn, dropped = reversal.turn, reversal.dropped
    own = [r for r in consolidation.records_from(tx, turn) if _is_only_from(r, turn)]
    spoken = [t for t in reversal.earlier if t.role in (Role.USER, Role.ASSISTANT)]
    if dropped:
        ended = [r for r in own if _is_plan(r) and _favours(r.text, dropped)]
        plans = [t for t in spoken if t.role is Role.ASSISTANT and _mentions(t.text, dropped)]
    else:
        # "Scrap that" means the last exchange.
        last_said = [t for t in spoken if t.role is Role.USER][-1:]
        plans = [t for t in spoken[-1:] if t.role is Role.ASSISTANT]
        cited = {t.id for t in last_said}
        ended = [r for r in own if any(source.turn_id in cited for source in r.sources)]
        ended = [r for r in ended if r.sources[0].turn_id in cited or _is_plan(r)]
        plans += last_said if ended else []
    topics = [dropped, *(content_words(record.text) for record in ended)]
    stale = [
        summary
        for summary in consolidation.summaries_before(tx, turn, ())
        if any(_mentions(summary.text, topic) for topic in topics)
        or (not dropped and _is_latest(summary, spoken))
    ]
    if stale or plans:
        consolidation.add_reversals(tx, [earlier.id for earlier in (*stale, *plans)], turn)
    return [_end(tx, record) for record in ended]


def outdate_summaries(tx: Transaction, by: Turn, replaced: Sequence[Record]) -> None:
    """Mark the summaries that tell of a record which `by` has replaced, in any of its sessions."""
    sessions = {s.session_id for record in replaced for s in record.sources if s.session_id}
    stale = [
        summary.id
        for summary in consolidation.summaries_before(tx, by, sessions)
        if any(_mentions(summary.text, content_words(record.text)) for record in replaced)
    ]
    if stale:
        consolidation.add_reversals(tx, stale, by)


def _is_only_from(record: Record, turn: Turn) -> bool:
    is_untouched = record.created_from is CreatedFrom.EXTRACTION and record.approved_by is None
    is_local = all(source.session_id == turn.session_id for source in record.sources)
    return is_untouched and is_local and "user" in record.scope


def _is_plan(record: Record) -> bool:
    return record.kind == "decision" or is_task_scope(record.scope)


def _mentions(text: str, words: Collection[str]) -> bool:
    return bool(words) and len(content_words(text).intersection(words)) * 2 >= len(words)


def _favours(text: str, dropped: frozenset[str]) -> bool:
    """An earlier "don't use Redis" agrees with dropping Redis, and so it stays."""
    parts = text.replace(" instead of ", ", not ").replace(" not ", ", not ").split(",")
    wanted = content_words(" ".join(part for part in parts if not is_negated(part)))
    return len(wanted & dropped) * 3 >= len(dropped) * 2


def _is_latest(summary: Turn, spoken: Sequence[Turn]) -> bool:
    return all(turn.position < summary.position for turn in spoken if turn.role is Role.USER)


def _end(tx: Transaction, record: Record) -> Record:
    end = review.revoke if record.stage is Stage.DURABLE else review.reject
    return end(tx, record.id, _REASON).record
