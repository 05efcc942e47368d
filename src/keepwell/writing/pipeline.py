"""The one path of every write. `write` shows its stages in order."""

from dataclasses import replace
from datetime import datetime

from keepwell.db import pauses, record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import Outcome, Receipt, Source
from keepwell.writing import authority, conflicts, duplicates, pins, rivals
from keepwell.writing.claim import Claim
from keepwell.writing.conflicts import Resolution
from keepwell.writing.duplicates import Repeat
from keepwell.writing.screen import screen


def write(tx: Transaction, claim: Claim, embedding: Embedding | None) -> Receipt:
    """Take a claim as far as the policy lets it go. Every writer comes through here."""
    # 1. Rights: the key may write to this scope, and the user has not paused capture.
    claim, scope_id = _admit(tx, claim)
    # 2. Screening: secrets and what the policy forbids are refused.
    claim = screen(claim, tx.policy)
    now = tx.lock_for_write(claim.scope)
    # 3. Authority: whose word it is, and whether a person has to see it first.
    claim = authority.establish(tx, claim, embedding)
    # 4. Duplicates: a repeat adds evidence to its record, and ends here.
    twins = duplicates.find_twins(tx, claim, bool(claim.hold) or claim.observed, now)
    if repeat := twins.repeat:
        return _store_repeat(tx, twins.claim, repeat, now)
    # 5. Conflicts: what it would replace, dispute or override.
    claim = replace(twins.claim, valid_from=claim.valid_from or now)
    resolution = conflicts.settle(tx, claim, now)
    # 6. Stage: it waits, or it comes into force. The database adds the revision.
    if claim.observed or claim.hold or resolution.blocker:
        return _store_waiting(tx, scope_id, claim, embedding, now, resolution)
    outcome = outcome_of(resolution, Outcome.STORED)  # Outranking its own twin is no replacement.
    resolution.replaces += [twin for twin in twins.outranked if twin not in resolution.replaces]
    return _store_in_force(tx, scope_id, claim, embedding, now, resolution, outcome)


def outcome_of(resolution: Resolution, otherwise: Outcome) -> Outcome:
    if resolution.outdated_by:
        return otherwise
    if resolution.replaces:
        return Outcome.REPLACED
    return Outcome.CONFLICTED if resolution.disputes else otherwise


def enact(
    tx: Transaction, record_id: str, resolution: Resolution, action: str, reasons: list[str]
) -> None:
    """Put a record in force, with all that the settlement says follows from it."""
    if resolution.outdated_by:  # It is history, so it only ends what came before it.
        resolution = Resolution(replaces=resolution.replaces)
    record_writes.promote(
        tx,
        record_id,
        action,
        "; ".join(reasons),
        replaces=[rival.id for rival in resolution.replaces],
        disputes=[rival.id for rival in resolution.disputes],
    )
    if resolution.replaces:
        record_writes.clear_settled_conflicts(tx, [rival.id for rival in resolution.replaces])
    for rival in resolution.disputes:
        record_writes.add_link(tx, record_id, "contradicts", rival.id)
    for rival in resolution.shadows:
        record_writes.add_link(tx, record_id, "shadows", rival.id)
    for rival in resolution.shadowed_by:
        record_writes.add_link(tx, rival.id, "shadows", record_id)


def standing_columns(resolution: Resolution) -> dict[str, object]:
    """The status and end of validity that a settlement gives the new record."""
    if newer := resolution.outdated_by:
        return {
            "status": Status.SUPERSEDED,
            "superseded_by": newer.id,
            "valid_to": resolution.outdated_at,
        }
    status = Status.CONFLICTED if resolution.disputes else Status.ACTIVE
    return {"status": status, "superseded_by": None, "valid_to": None}


def receipt(tx: Transaction, outcome: Outcome, record_id: str, reasons: list[str]) -> Receipt:
    return Receipt(
        outcome=outcome,
        record=records.get(tx, record_id),
        reasons=tuple(reasons),
        policy_version=tx.policy_version,
    )


def _admit(tx: Transaction, claim: Claim) -> tuple[Claim, int]:
    """The claim under its project's present name, and the id of its scope."""
    if claim.is_unchecked and not any(source.turn_id for source in claim.sources):
        pauses.refuse_if_paused(tx)  # What is drawn from stored turns was said outside a pause.
    if not tx.look_down:
        claim = replace(claim, scope=tx.resolved(claim.scope))
    return claim, tx.open_scope(claim.right, claim.scope)


def _store_repeat(tx: Transaction, claim: Claim, repeat: Repeat, now: datetime) -> Receipt:
    twin, reasons = repeat.record, [repeat.reason]
    if claim.is_unchecked and twin.is_vouched_for:
        return receipt(tx, repeat.outcome, twin.id, reasons)
    duplicates.reinforce(tx, claim, twin, now)
    if ended := conflicts.ended_by_repeat(tx, claim, twin, now):
        reasons += [f"replaces {rival.id}, which was said before this repeat" for rival in ended]
        enact(tx, twin.id, Resolution(replaces=ended), "confirmed", reasons)
    return receipt(tx, repeat.outcome, twin.id, reasons)


def _store_waiting(
    tx: Transaction,
    scope_id: int,
    claim: Claim,
    embedding: Embedding | None,
    now: datetime,
    resolution: Resolution,
) -> Receipt:
    why = "observed only" if claim.observed else f"waits: {claim.hold or resolution.blocker}"
    reasons = [*claim.notes, why]
    record_id = _insert(tx, scope_id, claim, embedding, now, reasons, None)
    return receipt(tx, Outcome.PENDING, record_id, reasons)


def _store_in_force(
    tx: Transaction,
    scope_id: int,
    claim: Claim,
    embedding: Embedding | None,
    now: datetime,
    resolution: Resolution,
    outcome: Outcome,
) -> Receipt:
    reasons = [*claim.notes, *resolution.reasons] or [f"a {claim.origin} {claim.kind} skips review"]
    record_id = _insert(tx, scope_id, claim, embedding, now, reasons, resolution)
    enact(tx, record_id, resolution, outcome, reasons)
    if claim.pinned:
        pins.check_room(tx, claim.scope)
    return receipt(tx, outcome, record_id, reasons)


def _insert(
    tx: Transaction,
    scope_id: int,
    claim: Claim,
    embedding: Embedding | None,
    now: datetime,
    reasons: list[str],
    resolution: Resolution | None,
) -> str:
    """Add the record as a waiting one. Without a `resolution`, it is going to stay so."""
    stage = Stage.OBSERVED if claim.observed else Stage.PROPOSED
    expiry = tx.policy.expiry
    record_id = record_writes.insert(
        tx,
        scope_id,
        kind=claim.kind,
        key=claim.key,
        origin=claim.origin,
        stage=stage,
        confidence=claim.settled_confidence,
        pinned=claim.pinned,
        owner=tx.user if "user" in claim.scope else expiry.shared_owner or tx.user,
        created_from=claim.created_from,
        valid_from=claim.valid_from,
        last_validated_at=now,
        ttl=claim.ttl,
        review_at=expiry.review_at(now),
        expires_at=(
            expiry.expires_at(claim.kind, now, claim.ttl)
            if resolution
            else expiry.lapses_at(now, claim.ttl)
        ),
        supersedes=list(claim.supersedes),
        metadata=claim.metadata,
        last_action=stage,
        last_reason="; ".join(reasons),
        **standing_columns(resolution or Resolution()),
        **rivals.text_columns(claim.text, embedding),
    )
    # With no other evidence, the source is the call itself.
    speaker = tx.user if claim.right == "write" else authority.model_name(tx)
    sources = claim.sources or [Source(quote=claim.text, speaker=speaker, said_at=now)]
    if claim.scope.get("user") != tx.user:  # A shared record's sources stay with their author.
        scope_id = tx.open_scope(claim.right, {**claim.scope, "user": tx.user})
    record_writes.add_sources(tx, record_id, scope_id, sources)
    return record_id
