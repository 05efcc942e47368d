"""Sending the judge's rulings through the write path, and reporting what became of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from keepwell.consolidation import reversals
from keepwell.db import judging, record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.consolidation import ConsolidationReport, LinkKind
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.record import CreatedFrom, Origin, Outcome, Record
from keepwell.domain.scope import covers
from keepwell.judge.rulings import Ruling
from keepwell.language import dates
from keepwell.language.words import content_words
from keepwell.writing import duplicates, review
from keepwell.writing.claim import RETRACTS, Claim
from keepwell.writing.pipeline import write
from keepwell.writing.screen import screen

JUDGE = "judge"  # In a record's metadata: the name of the judge that found it.
SUGGESTED = "suggested"

_ENDED_BY_A_PERSON = (Stage.REJECTED, Stage.REVOKED)


class RulingWriter:
    """Writes the rulings of one reply, in a transaction that has the scope of their turns."""

    def __init__(
        self, tx: Transaction, judge: str, known: Mapping[str, Record], report: ConsolidationReport
    ) -> None:
        self._tx = tx
        self._judge = judge
        self._record_ids = {name: record.id for name, record in known.items()}
        self._report = report
        self._now = tx.now()
        self._upheld: set[str] = set()
        self.outcomes: list[Outcome | Exception] = []

    def write_all(self, rulings: Sequence[Ruling], embeddings: Mapping[str, Embedding]) -> None:
        for ruling in rulings:
            try:
                with self._tx.savepoint():
                    record = self._act_on(ruling, embeddings[ruling.text])
            except (PolicyError, InvalidInput) as refusal:  # It must not hold up the others.
                self._report.refused.append(str(refusal))
                self.outcomes.append(refusal)
                continue
            if record:
                self._record_ids.setdefault(ruling.id, record.id)
                self._upheld.add(record.id)

    def lapse_suggestions(self, turn_ids: Collection[str]) -> None:
        """End the local classifier's guesses about turns that the judge has now read."""
        for record in judging.citing(self._tx, turn_ids):
            is_guess = record.metadata.get(SUGGESTED) and record.id not in self._upheld
            is_read = all(source.turn_id in turn_ids for source in record.sources)
            if is_guess and is_read and _waits(record) and record.revision == 1:
                reason = "the judge read its turn and did not keep it"
                record_writes.update(self._tx, record.id, "expired", reason, stage=Stage.EXPIRED)

    def _act_on(self, ruling: Ruling, embedding: Embedding) -> Record | None:
        """The record that now stands for the ruling, if any."""
        target = self._target(ruling)
        if target and ruling.relation != "repeats" and _said_since(target, ruling):
            return None  # An old transcript undoes nothing.
        if ruling.relation == "retracts":
            if target:
                self._retract(ruling, target)
            return None
        earlier = [r for r in judging.citing(self._tx, [ruling.turn.id]) if ruling.overlaps(r)]
        if any(record.stage in _ENDED_BY_A_PERSON for record in earlier):
            return None
        claim = self._claim(ruling, target)
        if target and ruling.relation == "repeats" and covers(target.scope, claim.scope):
            if _is_as_strong(target, claim):
                return self._repeat(claim, target)
        elif not target and (kept := [r for r in earlier if r.approved_by or _was_kept(r)]):
            if not _is_completed(kept[0], claim):
                return self._repeat(replace(claim, sources=()), kept[0])
            claim = replace(claim, supersedes=(kept[0].id,))
        return self._write(ruling, claim, embedding, target, earlier)

    def _target(self, ruling: Ruling) -> Record | None:
        """The record that the ruling names, unless that has ended since."""
        named = [self._record_ids.get(ruling.target, "")] if ruling.target else []
        return next((r for r in records.by_id(self._tx, named) if r.holds or _waits(r)), None)

    def _claim(self, ruling: Ruling, target: Record | None) -> Claim:
        tx, turn, since = self._tx, ruling.turn, ruling.turn.said_at
        if ruling.kind != "instruction":
            since = dates.valid_from(ruling.source.quote or "", since)
        replaced = target.id if target and ruling.relation == "replaces" else None
        # A key replaces whatever has it, and the judge may replace only what it was shown.
        is_free = ruling.key and not judging.is_key_taken(tx, ruling.key, but_by=replaced)
        return Claim(
            text=ruling.text,
            scope=tx.policy.scopes.promoted(
                turn.scope, "preference", tied_to_project=not ruling.is_personal
            ),
            origin=Origin.MODEL_INFERRED if ruling.wording else Origin.USER_STATED,
            judged=bool(ruling.wording),
            created_from=CreatedFrom.EXTRACTION,
            kind=ruling.kind,
            key=ruling.key if is_free else None,
            sources=(ruling.source,),
            valid_from=min(since, self._now),
            metadata={JUDGE: self._judge},
            hold=self._hold(ruling, target),
            notes=(f"the judge ({self._judge}) found that it lasts",),
        )

    def _hold(self, ruling: Ruling, target: Record | None) -> str | None:
        if self._tx.policy.promotion.judge == "review":
            return "the policy has all that the judge finds reviewed"
        if target and ruling.relation != "repeats" and _is_protected(target):
            return f"it {ruling.relation} {target.id}, which is pinned, shared or a permission"
        if ruling.relation == "retracts":
            return None
        if ruling.kind == "permission":
            return "the judge cannot grant a permission"
        if ruling.kind == "instruction" and ruling.wording:
            return "the rule makes sense only in the judge's wording"
        return None

    def _repeat(self, claim: Claim, record: Record) -> Record:
        cited = {source.turn_id for source in record.sources}
        if all(source.turn_id not in cited for source in claim.sources):
            duplicates.reinforce(self._tx, screen(claim, self._tx.policy), record, self._now)
        self._report.repeated += 1
        self.outcomes.append(Outcome.DUPLICATE)
        return record

    def _write(
        self,
        ruling: Ruling,
        claim: Claim,
        embedding: Embedding,
        target: Record | None,
        earlier: Sequence[Record],
    ) -> Record:
        tx = self._tx
        rival = target if target and target.holds else None
        # What is said of one project overrides a wider record there, and leaves it elsewhere.
        overrides = bool(rival and not claim.hold and not covers(claim.scope, rival.scope))
        if rival and ruling.relation == "replaces" and not overrides:
            claim = replace(claim, supersedes=(rival.id,))
        for lapsed in earlier:  # Or its tombstone would keep the same words out.
            if lapsed.stage is Stage.EXPIRED and lapsed.metadata.get(SUGGESTED):
                review.restore(tx, lapsed.id, "the judge found that it lasts")
        receipt = write(tx, claim, embedding)
        record = receipt.record
        self.outcomes.append(receipt.outcome)
        if rival and record.holds and rival.id != record.id and rival.id not in record.supersedes:
            self._relate(ruling, record, rival, overrides)
        if target and _waits(target) and ruling.relation == "replaces":
            review.reject(tx, target.id, f"the user replaced it with {record.id}")
        if record.supersedes:
            reversals.outdate_summaries(tx, ruling.turn, records.by_id(tx, record.supersedes))
        if receipt.outcome is Outcome.DUPLICATE:
            self._report.repeated += 1
        else:
            (self._report.promoted if record.holds else self._report.proposed).append(record)
        return record

    def _relate(self, ruling: Ruling, record: Record, rival: Record, overrides: bool) -> None:
        if ruling.relation == "replaces" and overrides:
            record_writes.add_link(self._tx, record.id, LinkKind.SHADOWS, rival.id)
        elif ruling.relation == "contradicts" and record.scope == rival.scope:
            record_writes.add_link(self._tx, record.id, LinkKind.CONTRADICTS, rival.id)
            for one, other in ((record, rival), (rival, record)):
                reason = f"the judge found that it may conflict with {other.id}"
                flagged = review.flag(self._tx, one.id, Status.CONFLICTED, reason)
            self._report.flagged.append(flagged.record)

    def _retract(self, ruling: Ruling, target: Record) -> None:
        tx, hold = self._tx, self._hold(ruling, target)
        if target.holds and hold:
            request = Claim(
                text=f"Retract {target.id}: {ruling.text}",
                scope={**target.scope, "user": tx.user},
                origin=Origin.MODEL_INFERRED,
                created_from=CreatedFrom.EXTRACTION,
                kind=target.kind,
                sources=(ruling.source,),
                metadata={RETRACTS: target.id, JUDGE: self._judge},
                hold=hold,
            )
            receipt = write(tx, request, None)
            self._report.proposed.append(receipt.record)
        else:
            end = review.revoke if target.holds else review.reject
            reason = f"the judge found that the user took it back in {ruling.turn.message_id}"
            receipt = end(tx, target.id, reason)
            self._report.withdrawn.append(receipt.record)
        self.outcomes.append(receipt.outcome)


def _waits(record: Record) -> bool:
    return record.stage is Stage.PROPOSED and record.status in HOLDING


def _was_kept(record: Record) -> bool:
    """Whether these very words went into force before the judge read them."""
    return record.stage is Stage.DURABLE and JUDGE not in record.metadata


def _is_completed(record: Record, claim: Claim) -> bool:
    """Whether the judge quotes more of a statement than the rules had kept."""
    is_untouched = record.holds and record.revision == 1 and not record.approved_by
    is_part = record.text.rstrip(".!") in " ".join(claim.text.split())
    says_more = content_words(record.text) < content_words(claim.text)
    return is_untouched and is_part and says_more and not (claim.hold or claim.judged)


def _is_protected(record: Record) -> bool:
    return record.pinned or record.kind == "permission" or "user" not in record.scope


def _is_as_strong(record: Record, claim: Claim) -> bool:
    """If not, the user's own statement gets a record of its own."""
    return bool(claim.hold) or (record.holds and record.authority >= claim.origin.authority)


def _said_since(record: Record, ruling: Ruling) -> bool:
    times = [record.valid_from, *(source.said_at for source in record.sources if source.said_at)]
    return max(times) > ruling.turn.said_at
