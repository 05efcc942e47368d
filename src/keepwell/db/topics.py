"""Finding records by what they are about, and keeping those topics up to date."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from keepwell.db.records import IN_FORCE
from keepwell.db.transaction import Transaction
from keepwell.domain.record import Origin
from keepwell.language.topics import VERSION, RuleTopics

_PER_TOPIC = 30
_MOST_RIVALS = 30
_VOUCHED = Origin.IMPORTED.authority

_SELECT = f"""
SELECT r.id::text, r.scope_id, r.text, r.kind, r.key, keepwell.authority(r),
    coalesce(r.topics[1], '') <> '{VERSION}' AS is_outdated
FROM keepwell.records r WHERE r.tenant_id = %(tenant)s
"""
# A migration has an index with this very predicate, so a new version needs a new one.
_OUTDATED = f"r.stage = 'durable' AND coalesce(r.topics[1], '') <> '{VERSION}'"
_SINCE = "least(%(said_at)s, statement_timestamp())"
# Not only what is in force: a statement that arrives late has to find its place in the past.
_RIVAL = f"""
r.stage = 'durable' AND r.status <> 'archived'
AND coalesce(r.expires_at > statement_timestamp(), true) AND coalesce(r.valid_to > {_SINCE}, true)
"""
_ABOUT_RIVALS = f"keepwell.records_about(%(topics)s, {_SINCE}, {_PER_TOPIC}, {_MOST_RIVALS})"
# People's choices are also sought by themselves, so that a model's cannot crowd them out.
_ABOUT_RULES = f"""
keepwell.records_about(%(bans)s, now())
|| keepwell.records_about(%(choices)s, now(), %(limit)s)
|| keepwell.records_about(%(choices)s, now(), %(limit)s, least_authority => {_VOUCHED})
|| keepwell.records_about(%(mentions)s, now(), %(limit)s, NULL, %(orders)s, {_VOUCHED})
"""


class Nominee(NamedTuple):
    """A record's bare wording. If its topics are outdated, it is nominated whatever it says."""

    id: str
    scope_id: int
    text: str
    kind: str
    key: str | None
    authority: int
    is_outdated: bool


def rivals(tx: Transaction, key: str | None, topics: list[str], said_at: datetime) -> list[Nominee]:
    """The records that a statement made at `said_at` might conflict with."""
    ways = [_among(_ABOUT_RIVALS), _OUTDATED, *(["r.key = %(key)s"] if key else [])]
    return _nominees(tx, _RIVAL, ways, key=key, topics=topics, said_at=said_at)


def rules(
    tx: Transaction, wanted: RuleTopics, orders: Collection[str], limit: int
) -> list[Nominee]:
    """In force: all the bans, and `limit` choices for each topic. `orders` are kinds."""
    ways = [_among(_ABOUT_RULES), _OUTDATED]
    return _nominees(tx, IN_FORCE, ways, **wanted._asdict(), orders=list(orders), limit=limit)


def outdated(tx: Transaction) -> list[Nominee]:
    return _nominees(tx, "true", [_OUTDATED])


def save(tx: Transaction, topics: Mapping[Nominee, list[str]]) -> None:
    """Store new topics, as far as this key may. It makes no revision."""
    tx.run_many(
        "UPDATE keepwell.records SET topics = %(topics)s WHERE tenant_id = %(tenant)s"
        " AND scope_id = %(scope_id)s AND id = %(id)s AND text = %(text)s",
        (nominee._asdict() | {"topics": found} for nominee, found in topics.items()),
    )


def _among(ids: str) -> str:
    return f"r.id = ANY ((SELECT {ids})::uuid[])"


def _nominees(tx: Transaction, condition: str, ways: list[str], **values: object) -> list[Nominee]:
    query = " UNION ".join(f"{_SELECT} AND {condition} AND {way}" for way in ways)
    return [Nominee(**row) for row in tx.rows(query, **values)]
