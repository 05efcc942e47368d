"""Queries that fill the cached index."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

from keepwell.db import vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.turn import Role

# `change > 0` always holds. It admits the index on `change`, which other queries must not use.
_CHANGED = """
tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND change > %(after)s AND change <= %(upto)s
AND change > 0
"""
_RANKED_TURN = "expires_at IS NULL AND role <> 'system' AND text <> ''"
_CHANGED_TURNS = f"""
SELECT id::text, session_id, position, role, text, encoder, date_part('epoch', said_at) AS said_at,
    CASE WHEN role IN ('user', 'assistant', 'other') THEN coalesce(name, CASE
        WHEN role = 'assistant' THEN agent END) END AS speaker,
    ARRAY(SELECT keepwell.packed(e) FROM unnest(embeddings) e) AS vectors
FROM keepwell.turns WHERE {_CHANGED} AND {_RANKED_TURN}
"""
_CHANGED_RECORDS = f"""
SELECT id::text, text, encoder, keepwell.packed(embedding) AS vector, kind, confidence,
    keepwell.authority(r), was_durable, superseded_by::text,
    stage NOT IN ('durable', 'expired') OR status = 'archived' AS is_withdrawn,
    status IN ('stale', 'conflicted') AS is_flagged,
    date_part('epoch', valid_from) AS valid_from,
    date_part('epoch', coalesce(least(valid_to, expires_at), 'infinity')) AS ends_at,
    date_part('epoch', CASE WHEN last_validated_at > created_at + interval '1 minute'
        THEN last_validated_at ELSE least(valid_from, created_at) END) AS validated_at,
    CASE WHEN stage = 'revoked' THEN date_part('epoch', updated_at) END AS revoked_at,
    CASE WHEN revision > 1 THEN (
        SELECT json_agg(json_build_array(before ->> 'text', date_part('epoch', at)))
        FROM keepwell.revisions v
        WHERE (v.tenant_id, v.scope_id, v.record_id) = (r.tenant_id, r.scope_id, r.id)
          AND before ->> 'text' <> after ->> 'text'
    ) END AS earlier_texts
FROM keepwell.records r WHERE {_CHANGED}
"""
_SIMILARITIES = f"""
WITH query AS MATERIALIZED (SELECT %(vector)s::text::keepwell.embedding AS vector)
SELECT id::text, ARRAY(
    SELECT keepwell.similarity(e, (SELECT vector FROM query)) FROM unnest(embeddings) e
) AS cosines
FROM keepwell.turns WHERE {_CHANGED} AND {_RANKED_TURN} AND encoder = %(encoder)s
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """What ranks a record apart from its words. Times are seconds since 1970."""

    kind: str
    authority: int
    confidence: float
    labels: int
    is_for_one_session: bool
    was_durable: bool
    is_withdrawn: bool
    is_flagged: bool
    valid_from: float
    validated_at: float
    ends_at: float
    revoked_at: float | None
    superseded_by: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """What the index needs of a turn or a record. A record has a `standing`, a turn a `role`."""

    id: str
    text: str
    said_at: float
    encoder: str | None
    vectors: list[Floats]
    standing: Standing | None = None
    earlier_texts: Sequence[tuple[str, float]] = ()  # Each with the time when an edit ended it.
    role: Role | None = None
    session_id: str | None = None
    position: int = 0
    speaker: str | None = None


def changes(tx: Transaction, scope_id: int, after: int, upto: int) -> Iterator[Entry]:
    """The rows of a scope that were last changed between two readings of its counter."""
    window = {"scope_id": scope_id, "after": after, "upto": upto}
    labels = tx.labels_of(scope_id)
    for row in tx.stream(_CHANGED_TURNS, **window):
        row["role"], row["vectors"] = Role(row["role"]), list(map(vectors.unpack, row["vectors"]))
        yield Entry(**row)
    # A record that changes again meanwhile must not drop out of the window, so this has no end.
    for row in tx.stream(_CHANGED_RECORDS, **window | {"upto": 2**62}):
        row["labels"], row["is_for_one_session"] = len(labels), "session" in labels
        yield Entry(
            id=row["id"],
            text=row["text"],
            said_at=row["valid_from"],
            encoder=row["encoder"],
            vectors=[vectors.unpack(row["vector"])] if row["vector"] else [],
            standing=Standing(**{field.name: row[field.name] for field in fields(Standing)}),
            earlier_texts=row["earlier_texts"] or (),
        )


def similarities(
    tx: Transaction, scope_id: int, upto: int, encoder: str, query: Floats
) -> Iterator[tuple[str, list[float]]]:
    """The cosines of each turn's passages, for a scope whose vectors are too many to hold."""
    window = {"scope_id": scope_id, "after": 0, "upto": upto}
    for row in tx.stream(_SIMILARITIES, encoder=encoder, vector=vectors.literal(query), **window):
        yield row["id"], row["cosines"]
