"""Doing what "forget the rule about yarn" asks, in whichever conversation the rule was given."""

from collections.abc import Iterator

from keepwell.consolidation.extraction import ForgetRequest
from keepwell.db import consolidation, record_writes, records, statements
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Record
from keepwell.domain.scope import is_task_scope
from keepwell.language.lexicon import cue
from keepwell.language.words import content_words
from keepwell.writing import review
from keepwell.writing.retraction import propose_retraction

_MAX_RECORDS = 10
_REASON = "the user asked to have it forgotten"


def forget(tx: Transaction, request: ForgetRequest) -> Iterator[Record]:
    """The records that this ends, or the retractions that it proposes where it is in doubt."""
    turn = request.turn
    if request.last:
        own = consolidation.records_from(tx, turn)
        meant = [one for one in own if any(s.turn_id == request.last.id for s in one.sources)]
    else:
        meant = _about(tx, request)
    # The request repeats what is to be forgotten, so it must not be injected either.
    hidden = [request.last.id] if request.last else [turn.id] * bool(meant and request.is_sure)
    consolidation.add_reversals(tx, hidden, turn)
    is_certain = bool(request.last) or len({record.text for record in meant}) == 1
    for record in sorted(meant, key=lambda one: not is_task_scope(one.scope)):  # Copies first.
        is_theirs = "user" in record.scope and record_writes.may_edit(tx, record.scope)
        if is_certain and request.is_sure and is_theirs and not record.pinned:
            end = review.revoke if record.stage is Stage.DURABLE else review.reject
            yield end(tx, record.id, _REASON).record
        elif not is_task_scope(record.scope):
            yield propose_retraction(tx, record.id, f"{_REASON}: {record.text}").record


def _about(tx: Transaction, request: ForgetRequest) -> list[Record]:
    """The records that have every word of the topic, and were known when the user asked."""
    topic = content_words(cue("requests.topic_filler").sub("", request.topic))
    if not topic:
        return []
    ids = [row.id for row in statements.in_force(tx, ()) if topic <= content_words(row.text)]
    found = records.by_id(tx, ids[:_MAX_RECORDS])
    return [record for record in found if record.valid_from <= request.turn.said_at]
