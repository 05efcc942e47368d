"""Storing a framework's items: screened and encoded, but never merged or superseded."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from keepwell.db import items, pauses
from keepwell.db.transaction import Begin, Transaction
from keepwell.domain.errors import Unavailable
from keepwell.domain.item import Item, Namespace, words_in
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_passages
from keepwell.secrets import mask
from keepwell.writing.screen import refuse_forbidden


def put_item(
    begin: Begin,
    encoder: Encoder,
    namespace: Namespace,
    key: str,
    value: dict[str, Any],
    words: str,
    ttl: timedelta | None,
) -> Item:
    """Store a masked `value`, to be found by `words`."""
    embedding = None
    with suppress(Unavailable):  # The write is kept, and the next query encodes it.
        embedding = embed_passages(encoder, [words])[0] if words else None
    with begin() as tx:
        pauses.refuse_if_paused(tx)
        for name in (*namespace, key):
            refuse_forbidden(name, tx.policy)
        if tx.policy.forbidden.phrases:
            # Masked again, as joined fields can look like a secret.
            refuse_forbidden(mask(words_in([value, words])), tx.policy)
        tx.lock_for_write()
        return items.put(tx, namespace, key, value, words, embedding, ttl)


def encode_outdated_items(tx: Transaction, encoder: Encoder, prefix: Namespace) -> None:
    """Give the items under `prefix` this encoder's vectors, if they lack them."""
    if items.encoded_otherwise(tx, prefix, encoder.identity):
        tx.lock_for_write()
        for row in items.encoded_otherwise(tx, prefix, encoder.identity):
            items.save_vectors(tx, row, embed_passages(encoder, [row["text"]])[0])
