"""Finding the rows whose vectors are missing or another encoder's, and replacing those."""

from dataclasses import dataclass

from keepwell.db import vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding

_NEXT = """
SELECT scope_id, id::text, left(text, %(chars)s) AS text FROM keepwell.{table}
WHERE tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND id > %(after)s
  AND (encoder, keepwell.width({vector})) IS DISTINCT FROM (%(encoder)s, %(width)s) {condition}
ORDER BY id LIMIT 100
"""
_NEXT_RECORDS = _NEXT.format(table="records", vector="embedding", condition="")
_NEXT_TURNS = _NEXT.format(
    table="turns",
    vector="embeddings[1]",
    condition="AND expires_at IS NULL AND text <> '' AND role NOT IN ('tool', 'system')",
)
_THE_ROW = "tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND id = %(id)s"
_SAVE_TURN = f"""
UPDATE keepwell.turns SET encoder = %(encoder)s, passages = %(passages)s,
    embeddings = %(vectors)s::text[]::keepwell.embedding[]
WHERE {_THE_ROW}
"""
# A record that was reworded meanwhile already has the vector of its new words.
_SAVE_RECORD = f"""
UPDATE keepwell.records
SET encoder = %(encoder)s, embedding = (%(vectors)s::text[])[1]::keepwell.embedding
WHERE {_THE_ROW} AND starts_with(text, %(text)s)
  AND (encoder, keepwell.width(embedding)) IS DISTINCT FROM (%(encoder)s, %(width)s)
"""
FIRST_ID = "00000000-0000-0000-0000-000000000000"


@dataclass(frozen=True, slots=True)
class Unencoded:
    scope_id: int
    id: str
    text: str


def adopt(tx: Transaction, encoder: str, width: int) -> list[int]:
    """Have the scopes that this handle may edit take `encoder`'s vectors only. Gives their ids."""
    query = "SELECT keepwell.adopt_encoder(%(encoder)s, %(width)s)"
    return sorted(set(tx.value(query, encoder=encoder, width=width)))


def following(
    tx: Transaction,
    scope_id: int,
    encoder: str,
    width: int,
    after: str,
    *,
    records: bool,
    chars: int,
) -> list[Unencoded]:
    """The next rows of a scope to encode, each cut to `chars` characters."""
    query = _NEXT_RECORDS if records else _NEXT_TURNS
    rows = tx.rows(query, scope_id=scope_id, encoder=encoder, width=width, after=after, chars=chars)
    return [Unencoded(**row) for row in rows]


def save(tx: Transaction, done: list[tuple[Unencoded, Embedding]], *, records: bool) -> None:
    rows = (
        {
            "scope_id": row.scope_id,
            "id": row.id,
            "text": row.text,
            "encoder": embedding.encoder,
            "width": embedding.vectors.shape[1],
            "passages": vectors.flatten(embedding.passages),
            "vectors": [vectors.literal(vector) for vector in embedding.vectors],
        }
        for row, embedding in done
    )
    tx.run_many(_SAVE_RECORD if records else _SAVE_TURN, rows)
