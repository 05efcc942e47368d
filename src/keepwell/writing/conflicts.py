"""The conflict check: what a statement does to the records that are in force."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from keepwell.db import record_writes, records
from keepwell.db import topics as stored_topics
from keepwell.db.topics import Nominee
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope, covers
from keepwell.domain.text import fingerprint
from keepwell.language.comparison import Verdict, compare, in_first_person
from keepwell.language.topics import rival_topics, topics
from keepwell.writing.claim import Claim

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
    blocker: str | None = None
    reasons: list[str] = field(default_factory=list)


def settle(
    tx: Transaction,
    claim: Claim,
    said_at: datetime,
    embedding: Embedding | None,
    *,
    reviewing: str | None = None,
) -> Resolution:
    """Weigh a claim against each rival, by authority, then scope, then source time.

    `reviewing` is the claim's own record, when a person is deciding on it.
    """
    resolver = _ConflictResolver(tx, claim, said_at, is_reviewed=reviewing is not None)
    for rival, verdict in _rivals(tx, claim, said_at, reviewing):
        resolver.weigh(rival, verdict)
        resolver.settled.rival_ids.append(rival.id)
    resolution = resolver.settled
    if resolution.replaces and not reviewing and tx.policy.conflicts.on_change == "review":
        resolution.blocker = f"replacing {resolution.replaces[0].id} needs review"
    return resolution


def text_columns(text: str, embedding: Embedding | None) -> dict[str, object]:
    """A record's text, and all that is derived from it for finding its twins and rivals."""
    derived = {"fingerprint": fingerprint(text), "topics": topics(text)}
    return {"text": text, **derived, **record_writes.embedding_columns(embedding)}


def refresh_topics(tx: Transaction, outdated: list[Nominee], locked: Scope) -> None:
    """Compute the topics of earlier rules again, where `tx.lock_for_write(locked)` covers them."""
    owners = (tx.user, locked.get("user"))
    own = [one for one in outdated if tx.labels_of(one.scope_id).get("user") in owners]
    if own:
        stored_topics.save(tx, {one: topics(one.text) for one in own})


def _rivals(
    tx: Transaction,
    claim: Claim,
    said_at: datetime,
    reviewing: str | None,
) -> Iterator[tuple[Record, Verdict]]:
    """Each record that the claim clashes with. Topics only nominate."""
    named = _named_rivals(tx, claim, reviewing)
    yield from {rival.id: (rival, Verdict(True, "as asked")) for rival in named}.values()
    author = records.get(tx, reviewing).created_by if reviewing else tx.user
    speaker = claim.scope.get("user", author)
    text = in_first_person(claim.text, speaker)
    nominees = stored_topics.rivals(tx, claim.key, rival_topics(claim.text, speaker), said_at)
    if not reviewing:
        refresh_topics(tx, [one for one in nominees if one.is_outdated], claim.scope)
    # Most nominees are let go on their wording alone, before their records are fetched.
    likely = [
        one.id
        for one in nominees
        if (claim.key and one.key == claim.key)
        or compare(text, theirs := in_first_person(one.text, speaker))
        or compare(theirs, text)
    ]
    for other in records.by_id(tx, likely) if likely else []:
        if other.id in (reviewing, *claim.supersedes) or not _ever_meet(claim.scope, other.scope):
            continue
        if claim.key and other.key:  # Two keys are the writers' word that these are two facts.
            verdict = Verdict(True, "it has the same key") if claim.key == other.key else None
        else:
            pair = [text, in_first_person(other.text, speaker)]
            later, earlier = reversed(pair) if other.valid_from > said_at else pair
            same_speaker = other.scope.get("user", other.created_by) == speaker
            verdict = compare(later, earlier, same_speaker=same_speaker)
        if verdict:
            yield other, verdict


def _ever_meet(one: Scope, other: Scope) -> bool:
    """Whether some handle sees both. One from `inspect()` also sees scopes that never meet."""
    return all(other.get(label, value) == value for label, value in one.items())


def _named_rivals(tx: Transaction, claim: Claim, reviewing: str | None) -> list[Record]:
    """Those in `supersedes`. While a record waited for review, some may have ended."""
    if reviewing:
        return [rival for rival in records.by_id(tx, claim.supersedes) if rival.holds]
    named = [records.get(tx, record_id) for record_id in claim.supersedes]
    if ended := [rival.id for rival in named if not rival.holds]:
        raise InvalidInput(f"Record {ended[0]} is not in force. Supersede the one that is.")
    return named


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
        elif not verdict.certain:
            self._suspect(rival, verdict.ground)
        else:
            self._change(rival, verdict.ground, outranks=lead > 0 or against_guess > is_guess)

    def _change(self, rival: Record, ground: str, *, outranks: bool) -> None:
        settled, scope = self.settled, self.claim.scope
        is_named = rival.id in self.claim.supersedes
        if rival.scope == scope or is_named or (outranks and covers(scope, rival.scope)):
            if not outranks and not is_named and rival.valid_from > self.said_at:
                newer = filter(None, (settled.outdated_by, rival))
                settled.outdated_by = min(newer, key=lambda record: record.valid_from)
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


def _placed(record: Record) -> str:
    return f"{record.id} in the scope of {' and '.join(record.scope) or 'everyone'}"
