"""Taking back a plan: the records that held it end, and the summaries that tell of it go stale."""

from collections.abc import Collection, Iterator, Sequence

from keepwell.consolidation.extraction import Reversal
from keepwell.consolidation.statements import is_for_now, is_negated, is_sure
from keepwell.db import consolidation
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import CreatedFrom, Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.turn import Role, Turn
from keepwell.language.analysis import analyze
from keepwell.language.lexicon import cue, forms
from keepwell.language.sentences import Span
from keepwell.language.words import content_words, stems
from keepwell.writing import review

_DROPPING = forms("dialogue.dropping")
_SECOND_THOUGHTS = forms("dialogue.second_thought")
_MAX_SENTENCES = 8
_MAX_CHARS = 1000
_REASON = "the user took it back later in the session"


def said_in(turn: Turn, sentences: Sequence[Span], earlier: Sequence[Turn]) -> Iterator[Reversal]:
    """What the user's own `sentences` in a turn take back."""
    own = [turn.text[start:end][:_MAX_CHARS] for start, end in sentences[:_MAX_SENTENCES]]
    found = {words: sentence for sentence in own for words in _dropped(sentence)}
    for words, sentence in found.items():
        clauses = analyze(sentence)
        if not (is_sure(clauses) or cue("dialogue.jest").match(sentence)):
            continue
        if words or len(found) == 1:  # "Scrap that, no Redis" names what it means.
            yield Reversal(
                turn=turn,
                dropped=words,
                earlier=tuple(earlier),
                for_now=is_for_now(clauses) or bool(cue("dialogue.local").search(sentence)),
                names_a_plan=bool(cue("dialogue.plan").search(sentence)),
            )


def _dropped(sentence: str) -> Iterator[frozenset[str]]:
    for form in _DROPPING:
        for found in form.finditer(sentence):
            yield content_words(found["what"]) - stems("dialogue.vague")
    for form in _SECOND_THOUGHTS:
        if thought := form.match(sentence):
            yield content_words(thought["purpose"] or "")


def take_back(tx: Transaction, reversal: Reversal) -> list[Record]:
    """End what this session alone had settled on and the user now drops."""
    turn, dropped = reversal.turn, reversal.dropped
    own = [
        record
        for record in consolidation.records_from(tx, turn)
        if _is_only_from(record, turn) and (is_task_scope(record.scope) or not reversal.for_now)
    ]
    spoken = [t for t in reversal.earlier if t.role in (Role.USER, Role.ASSISTANT)]
    answers = [t for t in spoken if t.role is Role.ASSISTANT]
    if dropped:
        ended = [record for record in own if _favours(record, dropped)]
        plans = [answer for answer in answers if _mentions(answer.text, dropped)]
    else:
        ended = _said_last(own, spoken, reversal.names_a_plan)
        plans = [answer for answer in answers if answer is spoken[-1]]
    # A choice that may last is held twice: as working state, and as a record beyond it.
    ended += [r for r in own if r not in ended and any(r.text == one.text for one in ended)]
    topics = [dropped, *(content_words(record.text) for record in ended)]
    stale = [
        summary
        for summary in consolidation.summaries_before(tx, turn, ())
        if any(_mentions(summary.text, topic) for topic in topics)
        or (not dropped and _is_latest(summary, spoken))
    ]
    if stale or plans:
        consolidation.add_reversals(tx, [earlier.id for earlier in (*stale, *plans)], turn)
    ended.sort(key=lambda record: not is_task_scope(record.scope))  # Copies before originals.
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


def _said_last(own: list[Record], spoken: Sequence[Turn], names_a_plan: bool) -> list[Record]:
    """What "scrap that" means: a choice in the last exchange, or all that its user said."""
    ended = [
        record
        for last in [turn for turn in spoken if turn.role is Role.USER][-1:]
        for record in own
        if any(source.turn_id == last.id for source in record.sources)
        and (record.kind == "decision" or len(record.text) * 3 >= len(last.text) * 2)
    ]
    plans = [record for record in own if record.kind == "decision" and is_task_scope(record.scope)]
    return ended or (sorted(plans, key=lambda plan: plan.valid_from)[-1:] if names_a_plan else [])


def _mentions(text: str, words: Collection[str]) -> bool:
    return bool(words) and len(content_words(text).intersection(words)) * 2 >= len(words)


def _favours(record: Record, dropped: frozenset[str]) -> bool:
    """An earlier "don't use Redis" agrees with dropping Redis, and so it stays."""
    parts = cue("dialogue.set_aside").sub(", not", record.text).split(",")
    wanted = " ".join(part for part in parts if not is_negated(part))
    if is_task_scope(record.scope):
        return _mentions(wanted, dropped)
    return record.kind == "decision" and dropped <= content_words(wanted)


def _is_latest(summary: Turn, spoken: Sequence[Turn]) -> bool:
    return all(turn.position < summary.position for turn in spoken if turn.role is Role.USER)


def _end(tx: Transaction, record: Record) -> Record:
    end = review.revoke if record.stage is Stage.DURABLE else review.reject
    return end(tx, record.id, _REASON).record
