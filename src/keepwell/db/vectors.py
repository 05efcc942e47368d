"""Vectors on the wire, in forms that need no knowledge of where pgvector is installed."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from keepwell.domain.embedding import Floats
from keepwell.domain.text import Span

_HEADER_BYTES = 4


def literal(vector: Floats) -> str:
    """The text that casts to `keepwell.embedding`. Five digits are more than a half float holds."""
    return "[" + ("%.5g," * len(vector) % tuple(vector.tolist()))[:-1] + "]"


def unpack(packed: bytes) -> Floats:
    """The vector in a result of `keepwell.packed`."""
    width = (len(packed) - _HEADER_BYTES) // int.from_bytes(packed[:2])  # 4 before pgvector 0.7
    return np.frombuffer(packed, dtype=f">f{width}", offset=_HEADER_BYTES).astype(np.float32)


def flatten(spans: Sequence[Span]) -> list[int]:
    return list(chain.from_iterable(spans))


def pair_up(bounds: Sequence[int]) -> tuple[Span, ...]:
    return tuple(zip(bounds[::2], bounds[1::2], strict=True))
