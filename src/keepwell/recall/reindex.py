"""Giving every row the present encoder's vectors. Each batch commits, so it can be resumed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import product

from keepwell.db import reencoding
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Embedding
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import MAX_ENCODED_PASSAGES, PASSAGE_CHARS, embed_passages

_ENOUGH_CHARS = (MAX_ENCODED_PASSAGES + 1) * PASSAGE_CHARS


def reindex(
    begin: Callable[[], AbstractContextManager[Transaction]],
    encoder: Encoder,
    on_progress: Callable[[int], None],
) -> int:
    """Encode what lacks this encoder's vectors, and say how many rows that was."""
    width = encoder.encode(["ready"]).shape[1]  # One that does not work must not take over.
    name = encoder.identity
    with begin() as tx:
        tx.require("write", tx.scope)
        scope_ids = reencoding.adopt(tx, name, width)
    done = 0
    for scope_id, records in product(scope_ids, (True, False)):
        after = reencoding.FIRST_ID
        while True:
            with begin() as tx:
                rows = reencoding.following(
                    tx, scope_id, name, width, after, records=records, chars=_ENOUGH_CHARS
                )
            if not rows:
                break
            embed = _embed_statements if records else embed_passages
            embeddings = embed(encoder, [row.text for row in rows])
            with begin() as tx:
                tx.lock_for_write(tx.labels_of(scope_id))
                reencoding.save(tx, list(zip(rows, embeddings, strict=True)), records=records)
            after, done = rows[-1].id, done + len(rows)
            on_progress(len(rows))
    return done


def _embed_statements(encoder: Encoder, texts: list[str]) -> list[Embedding]:
    pairs = zip(texts, encoder.encode(texts), strict=True)
    return [Embedding(encoder.identity, [(0, len(text))], vector[None]) for text, vector in pairs]
