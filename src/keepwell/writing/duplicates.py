"""The duplicate check: saying the same thing again adds evidence, never a record or authority."""

from dataclasses import dataclass, field
from datetime import datetime

from keepwell.db import record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import HOLDING, WAITING, Stage, Status
from keepwell.domain.record import CreatedFrom, Origin, Outcome, Record
from keepwell.domain.scope import covers
from keepwell.domain.text import fingerprint
from keepwell.writing.claim import Claim


@dataclass(frozen=True, slots=True)
class Repeat:
    """A record that already answers for a claim."""

    record: Record
    outcome: Outcome
    reason: str


@dataclass(slots=True)
class Twins:
    """Either a `repeat`, or the records of the same words that the claim would outrank."""

    repeat: Repeat | None = None
    outranked: list[Record] = field(default_factory=list)


def find_twins(tx: Transaction, claim: Claim, will_wait: bool) -> Twins:
    """Compare a claim with the records, in any state, that have its words."""
    twins = Twins()
    ended: Repeat | None = None
    for twin in records.twins(tx, fingerprint(claim.text)):
        if not covers(twin.scope, claim.scope) or (claim.key and twin.key not in (None, claim.key)):
            continue
        if twin.status in HOLDING and twin.stage in (Stage.DURABLE, *WAITING):
            if repeat := _live_repeat(claim, twin, will_wait):
                return Twins(repeat)
            if twin.scope == claim.scope:
                twins.outranked.append(twin)
        elif not _may_return(claim, twin):
            state = twin.status if twin.status not in HOLDING else twin.stage
            ended = Repeat(
                twin, Outcome.DUPLICATE, f"this was {state}; restore {twin.id} to undo that"
            )
    return Twins(ended) if ended and not twins.outranked else twins


def reinforce(tx: Transaction, claim: Claim, twin: Record, now: datetime) -> None:
    """Add a repeat's new evidence to its record; a person's repeat also renews it."""
    if twin.status not in HOLDING or twin.stage not in (Stage.DURABLE, *WAITING):
        return
    if not record_writes.may_edit(tx, twin.scope):
        return
    if unseen := [s for s in claim.sources if s not in twin.sources]:
        author_scope = tx.open_scope(claim.right, {**twin.scope, "user": tx.user})
        record_writes.add_sources(tx, twin.id, author_scope, unseen)
    if _is_direct(claim) and (claim.ttl or twin.status is Status.STALE):
        expiry = tx.policy.expiry
        record_writes.update(
            tx,
            twin.id,
            "confirmed",
            "stated again",
            status=Status.ACTIVE if twin.status is Status.STALE else twin.status,
            last_validated_at=now,
            review_at=expiry.review_at(now),
            **({"ttl": claim.ttl, "expires_at": now + claim.ttl} if claim.ttl else {}),
        )


def _live_repeat(claim: Claim, twin: Record, will_wait: bool) -> Repeat | None:
    if claim.origin.authority > twin.origin.authority and not will_wait:
        return None
    if _asks_for_more(claim, twin):
        return None
    if twin.stage is Stage.DURABLE:
        return Repeat(twin, Outcome.DUPLICATE, "this is already in force")
    if claim.observed and twin.stage is Stage.OBSERVED:
        return Repeat(twin, Outcome.DUPLICATE, "this has been observed before")
    # Otherwise a claim could slip past a waiting twin just by calling itself another kind.
    is_stronger = not will_wait and claim.origin is Origin.USER_STATED
    if twin.stage is Stage.PROPOSED and not is_stronger:
        return Repeat(twin, Outcome.PENDING, "this is already waiting for review")
    return None


def _asks_for_more(claim: Claim, twin: Record) -> bool:
    """Whether calling it a duplicate would drop something that the writer asked for."""
    if claim.pinned and not twin.pinned:
        return True
    if claim.origin.authority < twin.origin.authority:
        return False
    return (
        claim.key not in (None, twin.key)
        or not set(claim.supersedes) <= {*twin.supersedes, twin.id}
        or (_is_direct(claim) and claim.kind not in ("fact", twin.kind))
        or (_is_direct(claim) and not covers(claim.metadata, twin.metadata))
    )


def _may_return(claim: Claim, twin: Record) -> bool:
    """A record that has ended is a tombstone: only a newer word brings its text back."""
    if _is_direct(claim):
        return twin.status is not Status.SUPERSEDED or claim.valid_from != twin.valid_from
    cited = {source.turn_id for source in twin.sources} - {None}
    if any(source.turn_id in cited for source in claim.sources):
        return False
    if twin.stage in (Stage.REJECTED, Stage.REVOKED):
        is_later = claim.valid_from is not None and claim.valid_from > twin.updated_at
        return claim.origin is Origin.USER_STATED and is_later
    return claim.valid_from != twin.valid_from


def _is_direct(claim: Claim) -> bool:
    return claim.created_from is CreatedFrom.USER_INPUT
