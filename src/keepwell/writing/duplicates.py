"""The duplicate check: saying the same thing again adds evidence, never a record or authority."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from keepwell.db import record_writes, records, shadows
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import HOLDING, WAITING, Stage, Status
from keepwell.domain.record import Origin, Outcome, Record, Source
from keepwell.domain.scope import covers
from keepwell.domain.text import fingerprint
from keepwell.writing.claim import Claim
from keepwell.writing.rivals import last_stated

_AFRESH = timedelta(days=1)  # A direct repeat after this long is cited, for the sake of its date.


@dataclass(frozen=True, slots=True)
class Repeat:
    """A record that already answers for a claim."""

    record: Record
    outcome: Outcome
    reason: str


@dataclass(slots=True)
class Duplicates:
    """Either a `repeat`, or the claim to go on with and the twins that it would outrank."""

    claim: Claim
    repeat: Repeat | None = None
    outranked: list[Record] = field(default_factory=list)


def find_twins(tx: Transaction, claim: Claim, will_wait: bool, now: datetime) -> Duplicates:
    """Compare a claim with the records, in any state, that have its words."""
    twins = Duplicates(claim)
    for twin in records.twins(tx, fingerprint(claim.text)):
        if not covers(twin.scope, claim.scope) or (claim.key and twin.key not in (None, claim.key)):
            continue
        if twin.scope != claim.scope and twin.holds and not shadows.unshadowed(tx, [twin], None):
            twins.claim = replace(twins.claim, key=claim.key or twin.key)
        elif twin.status in HOLDING and twin.stage in (Stage.DURABLE, *WAITING):
            if repeat := _live_repeat(claim, twin, will_wait):
                return Duplicates(claim, repeat)
            if twin.scope == claim.scope:
                twins.outranked.append(twin)
                twins.claim = _inheriting(twins.claim, twin, records.own_ttl(tx, twin.id))
        elif not _may_return(claim, twin, claim.valid_from or now):
            state = twin.status if twin.status not in HOLDING else twin.stage
            reason = f"this was {state}; restore {twin.id} to undo that"
            twins.repeat = Repeat(twin, Outcome.DUPLICATE, reason)
        elif twin.status is Status.SUPERSEDED:
            twins.claim = replace(twins.claim, key=claim.key or twin.key)
    return replace(twins, repeat=None) if twins.outranked else twins


def _inheriting(claim: Claim, twin: Record, ttl: timedelta | None) -> Claim:
    """The claim with what its twin has and it does not mention, so that a repeat drops nothing."""
    if not (twin.holds and twin.is_vouched_for) or claim.right != "write":
        return claim
    return replace(
        claim,
        kind=twin.kind if claim.kind == "fact" and twin.kind != "hypothesis" else claim.kind,
        key=claim.key or twin.key,
        pinned=claim.pinned or twin.pinned,
        ttl=claim.ttl or ttl,
        metadata={**twin.metadata, **claim.metadata},
    )


def reinforce(tx: Transaction, claim: Claim, twin: Record, now: datetime) -> None:
    """Add a repeat's new evidence to its record; a person's repeat also renews it."""
    if twin.status is Status.ARCHIVED or twin.stage not in (Stage.DURABLE, *WAITING):
        return
    if not record_writes.may_edit(tx, twin.scope):
        return
    unseen = [source for source in claim.sources if source not in twin.sources]
    if claim.is_direct and not claim.sources:
        said_at = claim.valid_from or now
        if said_at > last_stated(twin) + _AFRESH or all(one.turn_id for one in twin.sources):
            unseen = [Source(quote=claim.text, speaker=tx.user, said_at=said_at)]
    if unseen:
        author_scope = tx.open_scope(claim.right, {**twin.scope, "user": tx.user})
        record_writes.add_sources(tx, twin.id, author_scope, unseen)
    if claim.is_direct and twin.status in HOLDING and (claim.ttl or twin.status is Status.STALE):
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
    if claim.origin.authority > twin.authority and not will_wait:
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
    if claim.origin.authority < twin.authority:
        return False
    return (
        claim.key not in (None, twin.key)
        or not set(claim.supersedes) <= {*twin.supersedes, twin.id}
        or (claim.is_direct and claim.kind not in ("fact", twin.kind))
        or (claim.is_direct and not covers(claim.metadata, twin.metadata))
    )


def _may_return(claim: Claim, twin: Record, said_at: datetime) -> bool:
    """A record that has ended is a tombstone: only a newer word brings its text back."""
    if claim.is_direct:
        return twin.status is not Status.SUPERSEDED or claim.valid_from != twin.valid_from
    cited = {source.turn_id for source in twin.sources} - {None}
    if any(source.turn_id in cited for source in claim.sources):
        return False
    if twin.stage in (Stage.REJECTED, Stage.REVOKED):
        is_later = claim.valid_from is not None and claim.valid_from > twin.updated_at
        return claim.origin is Origin.USER_STATED and is_later
    if twin.status is Status.SUPERSEDED:
        is_later = twin.valid_to is not None and said_at > twin.valid_to
        return claim.origin.authority >= twin.authority and is_later
    return claim.valid_from != twin.valid_from
