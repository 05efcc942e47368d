"""Judging extracted records again, by today's standard, and sending the doubtful to review."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from uuid import uuid4

from keepwell.consolidation import default_extractor
from keepwell.consolidation.extraction import Tier
from keepwell.db import consolidation, judging, pauses, record_writes, records, runs
from keepwell.db.transaction import Begin
from keepwell.domain.consolidation import RecheckReport, SentToReview
from keepwell.domain.errors import InvalidInput
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import Record
from keepwell.domain.run import Skipped
from keepwell.domain.text import Span
from keepwell.domain.turn import Turn
from keepwell.domain.usage import TokenUsage
from keepwell.inference.encoder import Encoder
from keepwell.inference.llm import BadReply
from keepwell.judge.excerpts import LEAD_IN_TURNS, SentTurn, batches, excerpts_of
from keepwell.judge.judge import Judge
from keepwell.judge.rulings import Ruling
from keepwell.language.authorship import own_sentences

_REASON = "a recheck found that it would not be kept today"
_LEFT_ALONE = "it is not an extracted record in force, or a person has handled it"


def find_doubtful(begin: Begin, encoder: Encoder, judge: Judge | None) -> RecheckReport:
    """A record stands if the built-in extractor or the judge would keep any of its quotes."""
    with begin() as tx:
        if judge and pauses.is_paused(tx):
            raise InvalidInput("Capture is paused, so nothing is sent. Recheck without the judge.")
        found = judging.extracted(tx)
        places = judging.stored_turns(tx, _cited(found))
        read = [consolidation.read(tx, p, LEAD_IN_TURNS, encoder.identity) for p in places.values()]
    lasting = [
        (statement.turn, statement.span)
        for turns, vectors in read
        for statement in default_extractor.read(turns, len(turns) - 1, vectors, encoder).findings
        if statement.tier is Tier.LASTING
    ]
    doubtful = _not_upheld(found, lasting)
    spent: list[TokenUsage] = []
    if judge:
        cited = _cited(doubtful)
        excerpts = [
            excerpt
            for turns, _ in read
            for excerpt in excerpts_of(turns, after=turns[-1].position - 1)
            if excerpt.turn.id in cited
        ]
        rulings = [
            ruling
            for _, in_scope in groupby(excerpts, lambda excerpt: excerpt.turn.scope)
            for batch in batches(in_scope, lambda excerpt: excerpt)
            for ruling in _rulings(judge, batch, spent)
        ]
        doubtful = _not_upheld(doubtful, [(ruling.turn, ruling.span) for ruling in rulings])
    usage = sum(spent, TokenUsage()) if judge else None
    return RecheckReport(checked=len(found), doubtful=doubtful, usage=usage)


def send_to_review(begin: Begin, ids: Collection[str]) -> SentToReview:
    """Each is checked again under the lock, since a person may have handled it meanwhile."""
    with begin() as tx:
        outer_run = tx.run_id
    with begin(run_id=outer_run or str(uuid4())) as tx:
        tx.require("write", tx.scope)
        now = tx.lock_for_write()
        movable = {record.id for record in judging.extracted(tx)} & set(ids)
        if movable and not outer_run:
            runs.start(tx, "recheck")
        for record_id in movable:
            record_writes.update(
                tx,
                record_id,
                "proposed",
                _REASON,
                stage=Stage.PROPOSED,
                status=Status.ACTIVE,
                expires_at=tx.policy.expiry.lapses_at(now, None),
            )
        record_writes.clear_settled_conflicts(tx, list(movable))
        return SentToReview(
            moved=records.by_id(tx, movable),
            skipped=[Skipped(one, _LEFT_ALONE) for one in ids if one not in movable],
            run_id=tx.run_id if movable else None,
        )


def _rulings(judge: Judge, batch: Sequence[SentTurn], spent: list[TokenUsage]) -> Iterator[Ruling]:
    try:
        yield from judge.ask(batch, {}, spent.append)[0]
    except BadReply:
        if len(batch) == 1:
            raise
        yield from _rulings(judge, batch[: len(batch) // 2], spent)
        yield from _rulings(judge, batch[len(batch) // 2 :], spent)


def _cited(found: Iterable[Record]) -> set[str]:
    return {source.turn_id for record in found for source in record.sources if source.turn_id}


def _not_upheld(found: Iterable[Record], lasting: Iterable[tuple[Turn, Span]]) -> list[Record]:
    by_turn: dict[str | None, list[tuple[Turn, Span]]] = {}
    for turn, span in lasting:
        by_turn.setdefault(turn.id, []).append((turn, span))
    return [
        record
        for record in found
        if not any(
            source.span and _upholds(turn, span, source.span)
            for source in record.sources
            for turn, span in by_turn.get(source.turn_id, ())
        )
    ]


def _upholds(turn: Turn, lasting: Span, quoted: Span) -> bool:
    """Not if the quote stops short: half of a rule may say what the whole does not."""
    shared = min(lasting[1], quoted[1]) - max(lasting[0], quoted[0])
    shorter = min(lasting[1] - lasting[0], quoted[1] - quoted[0])
    sentence_end = next((end for _, end in own_sentences(turn.text) if end >= quoted[1]), 0)
    is_cut = any(map(str.isalnum, turn.text[quoted[1] : min(lasting[1], sentence_end)]))
    return 2 * shared >= shorter and not is_cut
