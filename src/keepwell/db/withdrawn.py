"""The records that a person has revoked or rejected, for telling when a model repeats one."""

from typing import NamedTuple

from keepwell.db import vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding

_NEAREST = """
SELECT id::text, text, stage, CASE WHEN encoder = %(encoder)s
    THEN keepwell.similarity(embedding, %(vector)s::text::keepwell.embedding) END AS cosine
FROM keepwell.records
WHERE tenant_id = %(tenant)s AND stage IN ('revoked', 'rejected') AND NOT metadata ? 'retracts'
ORDER BY cosine DESC NULLS LAST, updated_at DESC LIMIT 20
"""


class Withdrawn(NamedTuple):
    id: str
    text: str
    stage: str
    cosine: float | None


def nearest(tx: Transaction, embedding: Embedding | None) -> list[Withdrawn]:
    """Those closest in meaning, then the latest of those that have no vector to compare."""
    rows = tx.rows(
        _NEAREST,
        encoder=embedding and embedding.encoder,
        vector=embedding and vectors.literal(embedding.vectors[0]),
    )
    return [Withdrawn(**row) for row in rows]
