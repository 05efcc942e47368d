"""Queries on the links between records, and on which records are near enough for one."""

from keepwell.db import records, vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.consolidation import Link, LinkKind
from keepwell.domain.embedding import Embedding
from keepwell.domain.record import Record

_NEAREST = f"""
SELECT id::text, similarity FROM (
    SELECT r.id,
        keepwell.similarity(r.embedding, (SELECT %(vector)s::text::keepwell.embedding))
    FROM keepwell.records r
    WHERE r.tenant_id = %(tenant)s AND r.encoder = %(encoder)s
      AND ({records.IN_FORCE} OR %(waiting)s AND {records.STAGE} IN ('observed', 'proposed'))
    ORDER BY similarity DESC LIMIT %(limit)s
) AS nearest WHERE similarity >= %(floor)s
"""


def nearest(
    tx: Transaction, embedding: Embedding, floor: float, *, waiting: bool, limit: int = 8
) -> list[tuple[Record, float]]:
    """The closest records in force, and `waiting` ones if told, each with its cosine."""
    rows = tx.rows(
        _NEAREST,
        vector=vectors.literal(embedding.vectors[0]),
        encoder=embedding.encoder,
        floor=floor,
        waiting=waiting,
        limit=limit,
    )
    cosines = {row["id"]: row["similarity"] for row in rows}
    found = records.by_id(tx, cosines) if cosines else []
    return sorted(((record, cosines[record.id]) for record in found), key=lambda pair: -pair[1])


def of_record(tx: Transaction, record_id: str) -> list[Link]:
    """The links from and to a record whose other end is visible too."""
    rows = tx.rows(
        "SELECT record_id::text, kind, target_id::text,"
        " (CASE WHEN record_id = %(id)s THEN target_id ELSE record_id END)::text AS other"
        " FROM keepwell.links WHERE tenant_id = %(tenant)s AND %(id)s IN (record_id, target_id)"
        " ORDER BY kind, other",
        id=record_id,
    )
    others = {record.id: record for record in records.by_id(tx, [row["other"] for row in rows])}
    return [
        Link(
            record_id=row["record_id"],
            kind=LinkKind(row["kind"]),
            target_id=row["target_id"],
            other=others[row["other"]],
        )
        for row in rows
        if row["other"] in others
    ]
