"""Sending what was found through the write path, turn by turn, and reporting what became of it."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from keepwell.consolidation import corrections, forgetting, recurrence, reversals
from keepwell.consolidation.extraction import (
    Dispute,
    Extracted,
    Extraction,
    ForgetRequest,
    Reversal,
    Tier,
)
from keepwell.consolidation.reach import lasting_scope
from keepwell.db import records
from keepwell.db.transaction import Transaction
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import CreatedFrom, Outcome, Record
from keepwell.domain.scope import Scope, is_task_scope
from keepwell.inference.encoder import Encoder
from keepwell.language.dates import valid_from
from keepwell.writing import review
from keepwell.writing.claim import Claim
from keepwell.writing.pipeline import write

TASK_STATE_TTL = timedelta(days=7)

_WAITING = (Tier.PROPOSED, Tier.SUGGESTED)

Step = Dispute | ForgetRequest | Reversal | Extracted


class ExtractionWriter:
    """Writes one reading, in a transaction that has the labels of its session."""

    def __init__(self, tx: Transaction, encoder: Encoder, report: ConsolidationReport) -> None:
        self._tx = tx
        self._encoder = encoder
        self._report = report
        self._now = tx.now()
        self.outcomes: list[Outcome | Exception] = []

    def keep(self, reading: Extraction, present: Collection[str]) -> int:
        """Act on what the `present` turns said, in order. Returns how many had any effect."""
        steps: list[Step] = [
            *reading.to_forget,
            *reading.disputes,
            *reading.reversals,
            *reading.findings,
        ]
        fruitful: set[str] = set()
        corrected: list[Extracted] = []
        for step in sorted(steps, key=_position):
            if step.turn.id not in present:
                continue
            try:
                with self._tx.savepoint():
                    if isinstance(step, Dispute):
                        had_effect = self._dispute(step, corrected)
                    elif isinstance(step, Reversal):
                        had_effect = self._withdraw(reversals.take_back(self._tx, step))
                    elif isinstance(step, ForgetRequest):
                        had_effect = self._withdraw(list(forgetting.forget(self._tx, step)))
                    else:
                        had_effect = not _overlaps(step, corrected) and self._write(step)
            except (PolicyError, InvalidInput) as refusal:  # It must not hold up the session.
                reading.refused.append(str(refusal))
                self.outcomes.append(refusal)
                continue
            if had_effect:
                fruitful.add(step.turn.id)
        return len(fruitful)

    def _dispute(self, dispute: Dispute, corrected: list[Extracted]) -> bool:
        wrong = corrections.rested_on(self._tx, dispute)
        if wrong is None:
            return False
        if right := corrections.right_value(dispute, wrong, self._encoder):
            corrected.append(right)
            return self._write(right, instead_of=wrong)
        if dispute.outright:
            reason = "the user said that an answer which rested on it was wrong"
            flagged = review.flag(self._tx, wrong.id, Status.CONFLICTED, reason)
            self._report.flagged.append(flagged.record)
            self.outcomes.append(flagged.outcome)
        return dispute.outright

    def _withdraw(self, affected: list[Record]) -> bool:
        """Report the records that have ended, and the retractions that wait."""
        for record in affected:
            waits = record.stage is Stage.PROPOSED
            (self._report.proposed if waits else self._report.withdrawn).append(record)
            self.outcomes.append(Outcome.PENDING if waits else Outcome(record.stage))
        return bool(affected)

    def _write(self, finding: Extracted, instead_of: Record | None = None) -> bool:
        tx, claim = self._tx, self._claim(finding)
        if finding.tier is Tier.TASK and not is_task_scope(claim.scope):
            return False
        if instead_of:
            claim = replace(
                claim, scope=instead_of.scope, key=instead_of.key, supersedes=(instead_of.id,)
            )
        near = [] if finding.tier is Tier.TASK else recurrence.near(tx, finding.embedding)
        if finding.tier is Tier.SUGGESTED and (known := recurrence.repeated_by(claim, near)):
            if not known.holds:
                self._list(recurrence.raised(tx, known, claim))
            return self._repeated()
        receipt = write(tx, claim, finding.embedding)
        record = receipt.record
        if receipt.outcome is Outcome.DUPLICATE or any(record.id == r.id for r, _ in near):
            return self._repeated()
        if record.supersedes:
            reversals.outdate_summaries(tx, finding.turn, records.by_id(tx, record.supersedes))
        recurrence.link(tx, record, near)
        self._list(record)
        self.outcomes.append(receipt.outcome)
        return True

    def _repeated(self) -> bool:
        self._report.repeated += 1
        self.outcomes.append(Outcome.DUPLICATE)
        return True

    def _claim(self, finding: Extracted) -> Claim:
        turn, is_task = finding.turn, finding.tier is Tier.TASK
        since = turn.said_at
        if finding.kind != "instruction" and not is_task:
            since = valid_from(turn.text[slice(*finding.span)], since)
        consent = [finding.accepted_in.source()] if finding.accepted_in else []
        return Claim(
            text=finding.text,
            scope=self._tx.scope if is_task else self._lasting_scope(finding),
            origin=finding.origin,
            created_from=CreatedFrom.EXTRACTION,
            kind=finding.kind,
            ttl=TASK_STATE_TTL if is_task else None,
            confidence=finding.confidence,
            sources=(turn.source(finding.span), *consent),
            valid_from=min(since, self._now),
            metadata={recurrence.SUGGESTED: True} if finding.tier is Tier.SUGGESTED else {},
            hold=finding.why if finding.tier in _WAITING else None,
            notes=() if finding.tier in _WAITING else (finding.why,),
        )

    def _lasting_scope(self, finding: Extracted) -> Scope:
        policy, said_in = self._tx.policy.scopes, finding.turn.scope
        is_certain = finding.tier is not Tier.SUGGESTED
        return lasting_scope(policy, said_in, finding.kind, finding.text, is_certain=is_certain)

    def _list(self, record: Record) -> None:
        report = self._report
        if record.stage is Stage.PROPOSED:
            report.proposed = [*(r for r in report.proposed if r.id != record.id), record]
        elif is_task_scope(record.scope):
            report.task_state.append(record)
        elif record.holds:
            report.promoted.append(record)


def _position(step: Step) -> int:
    accepted_in = step.accepted_in if isinstance(step, Extracted) else None
    return (accepted_in or step.turn).position


def _overlaps(finding: Extracted, others: list[Extracted]) -> bool:
    start, end = finding.span
    return any(
        o.turn.id == finding.turn.id and o.span[0] < end and start < o.span[1] for o in others
    )
