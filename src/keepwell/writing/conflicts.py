"""The conflict check: the one place that decides what a statement does to the records in force.

Only a certain verdict retires a record, and at equal authority only one that was stated earlier.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime

from keepwell.db import record_writes
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope, covers
from keepwell.language.comparison import Verdict
from keepwell.writing.claim import Claim
from keepwell.writing.rivals import find_rivals, last_stated, source_time

_GUESS = "hypothesis"


@dataclass(slots=True)
class Resolution:
    """What would happen if a statement came into force. With a `blocker`, it has to wait."""

    replaces: list[Record] = field(default_factory=list)
    disputes: list[Record] = field(default_factory=list)
    shadows: list[Record] = field(default_factory=list)
    shadowed_by: list[Record] = field(default_factory=list)
    rival_ids: list[str] = field(default_factory=list)  # All it clashes with, whoever wins.
    outdated_by: Record | None = None
    outdated_at: datetime | None = None
    blocker: str | None = None
    reasons: list[str] = field(default_factory=list)


def settle(
    tx: Transaction, claim: Claim, now: datetime, *, reviewing: str | None = None
) -> Resolution:
    """Weigh a claim against each rival, by authority, then scope, then source time.

    `reviewing` is the claim's own record, when a person is deciding on it.
    """
    said_at = now if reviewing else source_time(claim, now)
    resolver = _ConflictResolver(tx, claim, said_at, is_reviewed=reviewing is not None)
    for rival, verdict in find_rivals(tx, claim, said_at, reviewing):
        resolver.weigh(rival, verdict)
        resolver.settled.rival_ids.append(rival.id)
    resolution = resolver.settled
    if resolution.replaces and not reviewing and tx.policy.conflicts.on_change == "review":
        resolution.blocker = f"replacing {resolution.replaces[0].id} needs review"
    return resolution


def ended_by_repeat(tx: Transaction, claim: Claim, twin: Record, now: datetime) -> list[Record]:
    """What has been said since `twin` was last stated, and ends now that `claim` repeats it."""
    is_alike = twin.scope == claim.scope and twin.authority == claim.authority
    was_in_force = twin.stage is Stage.DURABLE and twin.status is not Status.ARCHIVED
    if claim.hold or claim.observed or claim.is_unchecked or not (is_alike and was_in_force):
        return []
    if source_time(claim, now) <= last_stated(twin) or not record_writes.may_edit(tx, twin.scope):
        return []
    settled = settle(tx, replace(claim, supersedes=(), kind=twin.kind), now)
    return [] if settled.blocker else [rival for rival in settled.replaces if rival.id != twin.id]


@dataclass(slots=True)
class _ConflictResolver:
    """Weighs one claim against its rivals, one at a time."""

    tx: Transaction
    claim: Claim
    said_at: datetime
    is_reviewed: bool
    settled: Resolution = field(default_factory=Resolution)

    def weigh(self, rival: Record, verdict: Verdict) -> None:
        claim = self.claim
        is_guess, against_guess = claim.kind == _GUESS, rival.kind == _GUESS
        is_named = rival.id in claim.supersedes
        if not verdict.certain:
            ignored = self.tx.policy.conflicts.on_suspicion == "ignore"
            if ignored or against_guess or rival.valid_to:
                return
        if is_guess and against_guess and not (is_named or (claim.key and rival.key)):
            return  # Rival guesses are what hypotheses are for.
        lead = claim.authority - rival.authority
        if lead < 0:
            self._wait(f"it conflicts with {rival.id}, which a model or an import cannot displace")
        elif is_guess and not against_guess and not (is_named and self.is_reviewed):
            self._wait(f"it conflicts with {rival.id}, which a guess cannot displace")
        elif verdict.same_setting and _are_nested(claim.scope, rival.scope):
            outranks = verdict.certain and lead > 0  # An override retires nothing.
            self._change(rival, verdict.ground, outranks=outranks)
        elif not verdict.certain:
            self._suspect(rival, verdict.ground)
        else:
            self._change(rival, verdict.ground, outranks=lead > 0 or against_guess > is_guess)

    def _change(self, rival: Record, ground: str, *, outranks: bool) -> None:
        settled, scope = self.settled, self.claim.scope
        is_named = rival.id in self.claim.supersedes
        if rival.scope == scope or is_named or (outranks and covers(scope, rival.scope)):
            # A person who names a record speaks now, whatever date they give the new fact.
            is_overruled = outranks or (is_named and self.claim.is_direct)
            if not is_overruled and last_stated(rival) > self.said_at:
                newer = filter(None, (settled.outdated_by, rival))
                settled.outdated_by = min(newer, key=self._taking_over)
                settled.outdated_at = self._taking_over(settled.outdated_by)
                settled.reasons.append(f"kept as history: {rival.id} is newer, and {ground}")
            elif rival.scope == scope or record_writes.may_edit(self.tx, rival.scope):
                settled.replaces.append(rival)
                settled.reasons.append(f"replaces {rival.id}: {ground}")
            else:
                self._wait(f"replacing {_placed(rival)} needs review")
        elif covers(rival.scope, scope):
            settled.shadows.append(rival)
            settled.reasons.append(f"overrides {_placed(rival)}, which still holds in other scopes")
        elif covers(scope, rival.scope):
            settled.shadowed_by.append(rival)
            settled.reasons.append(f"{_placed(rival)} is narrower, and still holds there")
        elif rival.valid_to or ("user" in scope) != ("user" in rival.scope):
            settled.reasons.append(f"differs from {_placed(rival)}, which still holds: {ground}")
        elif record_writes.may_edit(self.tx, rival.scope):
            settled.disputes.append(rival)
            settled.reasons.append(f"conflicts with {_placed(rival)}: {ground}")
        else:
            self._wait(f"flagging {_placed(rival)} needs review")

    def _taking_over(self, newer: Record) -> datetime:
        """A record that was first stated before the claim takes over when it was repeated."""
        return newer.valid_from if newer.valid_from > self.said_at else last_stated(newer)

    def _suspect(self, rival: Record, ground: str) -> None:
        if self.tx.policy.conflicts.on_suspicion == "review" and not self.is_reviewed:
            self._wait(f"it may conflict with {rival.id}: {ground}")
        elif rival.scope == self.claim.scope:
            self.settled.disputes.append(rival)
            self.settled.reasons.append(f"may conflict with {rival.id}: {ground}")
        else:  # A flag on the wider one would show to readers who cannot see its cause.
            self.settled.reasons.append(f"may differ from {_placed(rival)}: {ground}")

    def _wait(self, why: str) -> None:
        """A person's decision goes ahead all the same, and leaves the rival as it is."""
        if self.is_reviewed:
            self.settled.reasons.append(f"both hold: {why}")
        else:
            self.settled.blocker = why


def _are_nested(one: Scope, other: Scope) -> bool:
    return one != other and (covers(one, other) or covers(other, one))


def _placed(record: Record) -> str:
    return f"{record.id} in the scope of {' and '.join(record.scope) or 'everyone'}"
