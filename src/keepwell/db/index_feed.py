"""Queries that fill the cached index."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any, cast

from psycopg import capabilities
from psycopg.rows import tuple_row

from keepwell.db import vectors
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.embedding import Floats

_BATCH_TURNS = 4096
# `change > 0` always holds. It admits the index on `change`, which other queries must not use.
_CHANGED = """
tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND change > %(after)s AND change <= %(upto)s
AND change > 0
"""
_RANKED_TURN = "expires_at IS NULL AND role <> 'system' AND text <> ''"
_CHANGED_TURNS = f"""
SELECT id::text, text, date_part('epoch', said_at), role, session_id, position,
    CASE WHEN role IN ('user', 'assistant', 'other') THEN coalesce(name, CASE
        WHEN role = 'assistant' THEN agent END) END,
    encoder, array_send(embeddings)
FROM keepwell.turns WHERE {_CHANGED} AND {_RANKED_TURN}
"""
_CHANGED_RECORDS = f"""
SELECT id::text, text, encoder, keepwell.packed(embedding) AS vector, kind, confidence,
    keepwell.authority(r), was_durable, superseded_by::text, metadata,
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
_REMAINING = f"""
SELECT coalesce(string_agg(id::text, ''), '') AS turns,
    count(*) FILTER (WHERE encoder = ANY (%(encoders)s)) AS encoded,
    (SELECT count(*) FROM keepwell.records
     WHERE tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND id = ANY (%(records)s::uuid[])
    ) AS records
FROM keepwell.turns WHERE {_CHANGED} AND {_RANKED_TURN}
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
class RecordEntry:
    """What the index needs of a record."""

    id: str
    text: str
    encoder: str | None
    vector: Floats | None
    standing: Standing
    metadata: dict[str, Any]
    earlier_texts: Sequence[tuple[str, float]]  # Each with the time when an edit ended it.


@dataclass(frozen=True, slots=True)
class Columns:
    """What the index needs of many turns, a column at a time. A record has no role or session.

    `vectors` holds `vector_counts[n]` lines for the nth text, all from the one `encoder`.
    """

    ids: Sequence[str]
    texts: Sequence[str]
    said_at: Sequence[float]
    roles: Sequence[str | None]
    sessions: Sequence[str | None]
    positions: Sequence[int]
    speakers: Sequence[str | None]
    encoder: str | None
    vector_counts: Sequence[int]
    vectors: Floats


@dataclass(frozen=True, slots=True)
class Remaining:
    """The ids of a scope's `turns`, joined; how many are `encoded`; how many `records` are left."""

    turns: str
    encoded: int
    records: int


def remaining(
    tx: Transaction, scope_id: int, upto: int, encoders: list[str], records: list[str]
) -> Remaining:
    """What is left of the rows that an index holds, after a deletion."""
    window = {"scope_id": scope_id, "after": 0, "upto": upto}
    [row] = tx.rows(_REMAINING, encoders=encoders, records=records, **window)
    return Remaining(**row)


def changes(
    tx: Transaction, scope_id: int, after: int, upto: int
) -> Iterator[Columns | RecordEntry]:
    """The rows of a scope that were last changed between two readings of its counter."""
    window = {"scope_id": scope_id, "after": after, "upto": upto}
    labels = tx.labels_of(scope_id)
    for batch in _batches(tx, _CHANGED_TURNS, window):
        yield from _columns(batch)
    # A record that changes again meanwhile must not drop out of the window, so this has no end.
    for row in tx.stream(_CHANGED_RECORDS, **window | {"upto": 2**62}):
        row["labels"], row["is_for_one_session"] = len(labels), "session" in labels
        yield RecordEntry(
            id=row["id"],
            text=row["text"],
            encoder=row["encoder"],
            vector=vectors.unpack(row["vector"]) if row["vector"] else None,
            standing=Standing(**{field.name: row[field.name] for field in fields(Standing)}),
            metadata=row["metadata"],
            earlier_texts=row["earlier_texts"] or (),
        )


def _batches(tx: Transaction, query: str, values: Row) -> Iterator[list[tuple[Any, ...]]]:
    """Like `tx.stream`, but many tuples at a time, which is far quicker."""
    cursor = tx.connection.cursor(binary=True, row_factory=tuple_row)
    chunk = _BATCH_TURNS if capabilities.has_stream_chunked() else 1
    stream = cursor.stream(query, {"tenant": tx.tenant, **values}, size=chunk)
    with closing(cast(Generator[Any, None, None], stream)) as rows:
        while batch := list(islice(rows, _BATCH_TURNS)):
            yield batch


def _columns(rows: list[tuple[Any, ...]]) -> Iterator[Columns]:
    """One `Columns` for each encoder and width. There are several only during a reindex."""
    by_encoder = defaultdict(list)
    for row in rows:
        by_encoder[row[-2], row[-1][vectors.FIRST_SHAPE]].append(row)
    for (encoder, _), own in by_encoder.items():
        ids, texts, said_at, roles, sessions, positions, speakers, _, sent = zip(*own, strict=True)
        unpacked = vectors.unpack_arrays(sent)
        yield Columns(ids, texts, said_at, roles, sessions, positions, speakers, encoder, *unpacked)


def similarities(
    tx: Transaction, scope_id: int, upto: int, encoder: str, query: Floats
) -> Iterator[tuple[str, list[float]]]:
    """The cosines of each turn's passages, for a scope whose vectors are too many to hold."""
    window = {"scope_id": scope_id, "after": 0, "upto": upto}
    for row in tx.stream(_SIMILARITIES, encoder=encoder, vector=vectors.literal(query), **window):
        yield row["id"], row["cosines"]
