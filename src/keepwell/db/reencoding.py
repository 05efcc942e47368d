"""Finding the rows whose vectors are missing or another encoder's, and replacing those."""

from dataclasses import dataclass

from keepwell.db import vectors
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding

_NEXT = """
SELECT scope_id, id::text, left(text, %(chars)s) AS text FROM keepwell.{table}
WHERE tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND id > %(after)s
  AND encoder IS DISTINCT FROM %(encoder)s {condition}
ORDER BY id LIMIT %(size)s
"""
_NEXT_RECORDS = _NEXT.format(table="records", condition="")
_NEXT_TURNS = _NEXT.format(
    table="turns",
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
WHERE {_THE_ROW} AND starts_with(text, %(text)s) AND encoder IS DISTINCT FROM %(encoder)s
"""
FIRST_ID = "00000000-0000-0000-0000-000000000000"


@dataclass(frozen=True, slots=True)
class Unencoded:
    scope_id: int
    id: str
    text: str


def adopt(tx: Transaction, encoder: str) -> list[int]:
    """Have the scopes that this handle may edit take `encoder`'s vectors only. Gives their ids."""
    return sorted(set(tx.value("SELECT keepwell.adopt_encoder(%(encoder)s)", encoder=encoder)))


def following(
    tx: Transaction, scope_id: int, encoder: str, after: str, *, records: bool, chars: int
) -> list[Unencoded]:
    """The next rows of a scope to encode, each cut to `chars` characters."""
    query = _NEXT_RECORDS if records else _NEXT_TURNS
    rows = tx.rows(query, scope_id=scope_id, encoder=encoder, after=after, chars=chars, size=100)
    return [Unencoded(**row) for row in rows]


def save(tx: Transaction, done: list[tuple[Unencoded, Embedding]], *, records: bool) -> None:
    rows = (
        {
            "scope_id": row.scope_id,
            "id": row.id,
            "text": row.text,
            "encoder": embedding.encoder,
            "passages": vectors.flatten(embedding.passages),
            "vectors": [vectors.literal(vector) for vector in embedding.vectors],
        }
        for row, embedding in done
    )
    tx.run_many(_SAVE_RECORD if records else _SAVE_TURN, rows)
