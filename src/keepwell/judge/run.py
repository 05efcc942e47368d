"""One run of the judge: every unread user turn, in batches that span the sessions of a scope."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from uuid import uuid4

from keepwell.db import consolidation, judging, pauses, records, runs
from keepwell.db.consolidation import TurnRange
from keepwell.db.transaction import Begin, Transaction
from keepwell.domain.consolidation import ConsolidationReport, JudgeStopped
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import Unavailable
from keepwell.domain.lifecycle import HOLDING, Stage
from keepwell.domain.record import Record
from keepwell.domain.usage import TokenUsage
from keepwell.inference.encoder import Encoder
from keepwell.inference.llm import BadReply
from keepwell.judge.excerpts import LEAD_IN_TURNS, SentTurn, batches, excerpts_of
from keepwell.judge.judge import Judge
from keepwell.judge.rulings import Ruling
from keepwell.judge.writer import RulingWriter
from keepwell.monitoring.calls import counted_writes

_TURNS_READ_AT_ONCE = 400
_FAILED_SESSIONS = 3
_FEWEST_KNOWN, _MOST_KNOWN = 8, 40


@dataclass(frozen=True, slots=True)
class _Unread:
    """Turns that are marked as read together. At most the last of them is sent."""

    turns: TurnRange
    excerpt: SentTurn | None = None

    @property
    def session(self) -> tuple[int, str]:
        return self.turns.scope_id, self.turns.session_id


class JudgeRun:
    """Adds to `report`, and to its run. Each batch is written and marked as read in one step."""

    def __init__(
        self, begin: Begin, encoder: Encoder, judge: Judge, report: ConsolidationReport
    ) -> None:
        self._begin = begin
        self._encoder = encoder
        self._judge = judge
        self._report = report
        self._turns = 0
        self._set_aside: set[tuple[int, str]] = set()
        self._failures: list[Unavailable] = []

    def run(self) -> ConsolidationReport:
        """Raises `JudgeStopped` if any turn had to be left for the next run."""
        with self._begin() as tx:
            backlog = consolidation.backlog(tx, built_in=False)
        try:
            for scope_id in dict.fromkeys(turns.scope_id for turns in backlog):
                unread = (u for t in backlog if t.scope_id == scope_id for u in self._unread(t))
                for batch in batches(unread, lambda one: one.excerpt):
                    self._take(batch)
        except Unavailable as failure:
            self._failures.insert(0, failure)
        self._finish_report()
        fault = str(self._failures[0]) if self._failures else None
        if self._judge.ledger and (fault or self._report.usage):
            self._judge.ledger.note_fault(fault)
        if fault:
            stopped = JudgeStopped(f"{fault} The turns that it has not read wait for its next run.")
            stopped.report = self._report
            raise stopped from self._failures[0]
        return self._report

    def _unread(self, backlog: TurnRange) -> Iterator[_Unread]:
        done = backlog.done
        while done < backlog.last:
            part = replace(backlog, done=done, last=min(done + _TURNS_READ_AT_ONCE, backlog.last))
            with self._begin(scope=part.scope, look_down=False) as tx:
                turns, _ = consolidation.read(tx, part, LEAD_IN_TURNS, self._encoder.identity)
            for excerpt in excerpts_of(turns, after=done):
                yield _Unread(replace(part, done=done, last=excerpt.turn.position), excerpt)
                done = excerpt.turn.position
            if done < part.last:
                yield _Unread(replace(part, done=done))
            done = part.last

    def _take(self, batch: Sequence[_Unread]) -> None:
        """A turn that the model cannot read holds up the rest of its session, and no other."""
        batch = [unread for unread in batch if unread.session not in self._set_aside]
        sent = [index for index, unread in enumerate(batch) if unread.excerpt]
        try:
            if batch:
                self._judge_and_write(batch)
        except BadReply as failure:
            if len(sent) > 1:  # Less to read is less to write, and to get wrong.
                half = sent[len(sent) // 2]
                self._take(batch[:half])
                self._take(batch[half:])
                return
            self._set_aside |= {unread.session for unread in batch}
            self._failures.append(failure)
            if len(self._failures) == _FAILED_SESSIONS:
                raise

    def _judge_and_write(self, batch: Sequence[_Unread]) -> None:
        # Seen from the turns' own scope, no other project's or agent's record is a rival.
        as_speaker = {"scope": batch[0].turns.scope, "look_down": False}
        with self._begin(**as_speaker) as tx:
            if pauses.is_paused(tx):
                self._set_aside |= {unread.session for unread in batch}
                return
            excerpts = _still_stored(tx, [unread.excerpt for unread in batch if unread.excerpt])
        known = self._known(excerpts) if excerpts else {}
        rulings: list[Ruling] = []
        if excerpts:
            rulings, dropped = self._judge.ask(
                excerpts, known, lambda usage: self._account(usage, excerpts)
            )
            self._report.refused += dropped
        embeddings = self._embedded(rulings)
        with (
            counted_writes() as outcomes,
            self._begin(**as_speaker, run_id=self._report.run_id) as tx,
        ):
            tx.lock_for_write()
            ours = self._advance(tx, batch)
            read = {e.turn.id for e in _still_stored(tx, excerpts) if e.turn.session_id in ours}
            writer = RulingWriter(tx, self._judge.name, known, self._report)
            writer.write_all([ruling for ruling in rulings if ruling.turn.id in read], embeddings)
            writer.lapse_suggestions(read)
            outcomes += writer.outcomes
        self._report.judged += len(read)

    def _known(self, excerpts: Sequence[SentTurn]) -> dict[str, Record]:
        """The records to show, by the short ids under which they are shown."""
        limit = min(_FEWEST_KNOWN + len(excerpts), _MOST_KNOWN)
        scope = {"scope": excerpts[0].turn.scope, "look_down": False}
        with self._begin(**scope) as tx:
            found = judging.known(tx, self._encoder.identity, None, limit + 1)
        if len(found) > limit:
            near = self._encoder.encode([excerpt.text for excerpt in excerpts])
            with self._begin(**scope) as tx:
                found = judging.known(tx, self._encoder.identity, near, limit)
        return {_short_id(record): record for record in found}

    def _embedded(self, rulings: Sequence[Ruling]) -> dict[str, Embedding]:
        if not (texts := list({ruling.text for ruling in rulings})):
            return {}
        return {
            text: Embedding(self._encoder.identity, [(0, len(text))], vector[None])
            for text, vector in zip(texts, self._encoder.encode(texts), strict=True)
        }

    def _account(self, usage: TokenUsage, excerpts: Sequence[SentTurn]) -> None:
        report = self._report
        report.usage = (report.usage or TokenUsage()) + usage
        with self._begin() as tx:
            if not _still_stored(tx, excerpts):  # A run must not bring an erased user back.
                return
            run_id = report.run_id or tx.run_id
        with self._begin(run_id=run_id or str(uuid4())) as tx:
            if run_id is None:
                runs.start(tx, f"judge ({self._judge.name})")
            judging.add_usage(tx, usage)
        report.run_id = tx.run_id

    def _advance(self, tx: Transaction, batch: Sequence[_Unread]) -> set[str]:
        """Mark the batch as read. Gives the sessions in which no other run got there first."""
        ours = set()
        for session, group in groupby(batch, lambda unread: unread.session):
            parts = [unread.turns for unread in group]
            whole = replace(parts[0], last=parts[-1].last)
            if consolidation.advance(tx, whole):
                ours.add(whole.session_id)
                self._turns += whole.last - whole.done
            else:
                self._set_aside.add(session)
        return ours

    def _finish_report(self) -> None:
        """List each record as it now stands, since a later ruling may have ended it."""
        report = self._report
        report.turns = max(report.turns, self._turns)
        listed = {record.id for record in (*report.promoted, *report.proposed)}
        if not (listed and report.usage):
            return
        with self._begin() as tx:
            present = [r for r in records.by_id(tx, listed) if r.status in HOLDING]
        report.promoted = [record for record in present if record.holds]
        report.proposed = [record for record in present if record.stage is Stage.PROPOSED]


def _still_stored(tx: Transaction, excerpts: Sequence[SentTurn]) -> list[SentTurn]:
    stored = judging.stored_turns(tx, [excerpt.turn.id for excerpt in excerpts])
    return [excerpt for excerpt in excerpts if excerpt.turn.id in stored]


def _short_id(record: Record) -> str:
    """Made from its words, so that a reply can be replayed on another copy of the store."""
    words = f"{sorted(record.scope)} {record.text}"
    return hashlib.sha256(words.encode()).hexdigest()[:6]
