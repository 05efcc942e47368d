"""Finding the records that a claim clashes with, and which of two was said later."""

from collections.abc import Iterator
from datetime import datetime

from keepwell.db import record_writes, records
from keepwell.db import topics as stored_topics
from keepwell.db.topics import Nominee
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import CreatedFrom, Record
from keepwell.domain.scope import Scope
from keepwell.domain.text import fingerprint
from keepwell.language.comparison import Verdict, compare, in_first_person
from keepwell.language.topics import rival_topics, topics
from keepwell.writing.claim import Claim


def find_rivals(
    tx: Transaction, claim: Claim, said_at: datetime, reviewing: str | None
) -> Iterator[tuple[Record, Verdict]]:
    """Each record that the claim names, shares its key with, or clashes with in its wording."""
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
            if claim.key == other.key:
                yield other, Verdict(True, "it has the same key")
        elif not _are_siblings(tx, claim, other):
            pair = [text, in_first_person(other.text, speaker)]
            later, earlier = reversed(pair) if last_stated(other) > said_at else pair
            same_speaker = other.scope.get("user", other.created_by) == speaker
            if verdict := compare(later, earlier, same_speaker=same_speaker):
                yield other, verdict


def source_time(claim: Claim, now: datetime) -> datetime:
    """When a claim was said: in its latest turn, or else at the date that its writer gives it."""
    turns = [source.said_at for source in claim.sources if source.turn_id and source.said_at]
    return max(turns) if turns and not claim.is_direct else claim.valid_from or now


def last_stated(record: Record) -> datetime:
    """The source time of a record, or of its latest repeat."""
    # The first source of a direct write is the call, which may have been about an earlier date.
    is_direct = record.created_from is CreatedFrom.USER_INPUT
    said = [source.said_at for source in record.sources[is_direct:] if source.said_at]
    return max([record.valid_from, *said])


def text_columns(text: str, embedding: Embedding | None) -> dict[str, object]:
    """A record's text, and all that is derived from it for finding its twins and rivals."""
    derived = {"fingerprint": fingerprint(text), "topics": topics(text)}
    return {"text": text, **derived, **record_writes.embedding_columns(embedding)}


def refresh_topics(tx: Transaction, outdated: list[Nominee], locked: Scope) -> None:
    """Compute the topics of earlier rules again, where `tx.lock_for_write(locked)` covers them."""
    owners = (tx.user, locked.get("user"))
    if own := [one for one in outdated if tx.labels_of(one.scope_id).get("user") in owners]:
        stored_topics.save(tx, {one: topics(one.text) for one in own})


def _are_siblings(tx: Transaction, claim: Claim, other: Record) -> bool:
    """Whether one import found both in one document. Its order is not an order in time."""
    places = {(s.path, s.said_at) for s in claim.sources if s.path and not s.turn_id}
    return other.run_id == tx.run_id is not None and any(
        (source.path, source.said_at) in places for source in other.sources
    )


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
