"""Cutting texts into passages that an encoder can take whole, and encoding them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import Unavailable
from keepwell.domain.text import Span
from keepwell.inference.encoder import Encoder

PASSAGE_CHARS = 800
# Encoding is by far the dearest step. Past this, a long turn is found by its words alone.
MAX_ENCODED_PASSAGES = 8


def split_passages(text: str) -> list[Span]:
    """Spans that cover `text`, each ending at the strongest break in its second half."""
    spans, start = [], 0
    while len(text) - start > PASSAGE_CHARS:
        end = start + PASSAGE_CHARS
        for separator in ("\n\n", "\n", ". ", "。", " "):
            if (found := text.rfind(separator, start + PASSAGE_CHARS // 2, end)) >= 0:
                end = found + len(separator)
                break
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]


def embed_statement(encoder: Encoder, text: str) -> Embedding | None:
    """One vector for a whole record, or None if the model cannot be reached."""
    return embed_statements(encoder, [text])[0]


def embed_statements(encoder: Encoder, texts: Sequence[str]) -> Sequence[Embedding | None]:
    """`embed_statement` for each text, from one call to the encoder."""
    if not texts:
        return []
    try:
        vectors = encoder.encode(texts)
    except Unavailable:
        return [None] * len(texts)
    return [
        Embedding(encoder.identity, [(0, len(text))], vector[None])
        for text, vector in zip(texts, vectors, strict=True)
    ]


def embed_passages(encoder: Encoder, texts: Sequence[str]) -> list[Embedding]:
    """The vectors of each text's passages, from one call to the encoder."""
    if not texts:
        return []
    spans = [split_passages(text)[:MAX_ENCODED_PASSAGES] for text in texts]
    passages = [[text[a:b] for a, b in own] for text, own in zip(texts, spans, strict=True)]
    distinct = list(dict.fromkeys(chain.from_iterable(passages)))
    vectors = dict(zip(distinct, encoder.encode(distinct), strict=True))
    return [
        Embedding(encoder.identity, own, np.stack([vectors[part] for part in parts]))
        for own, parts in zip(spans, passages, strict=True)
    ]
