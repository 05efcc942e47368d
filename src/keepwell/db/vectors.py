"""Vectors on the wire, in forms that need no knowledge of where pgvector is installed."""

import struct
from collections.abc import Sequence
from itertools import chain

import numpy as np

from keepwell.domain.embedding import Floats
from keepwell.domain.text import Span

_HEADER_BYTES = 4
# `array_send` gives a header, then each element after four bytes that hold its size.
_ARRAY_HEADER_BYTES = 20
FIRST_SHAPE = slice(_ARRAY_HEADER_BYTES, _ARRAY_HEADER_BYTES + 6)  # Its size and its width.


def literal(vector: Floats) -> str:
    """The text that casts to `keepwell.embedding`. Five digits are more than a half float holds."""
    return "[" + ("%.5g," * len(vector) % tuple(vector.tolist()))[:-1] + "]"


def unpack(packed: bytes) -> Floats:
    """The vector in a result of `keepwell.packed`."""
    width = (len(packed) - _HEADER_BYTES) // int.from_bytes(packed[:2])  # 4 before pgvector 0.7
    return np.frombuffer(packed, dtype=f">f{width}", offset=_HEADER_BYTES).astype(np.float32)


def unpack_arrays(sent: Sequence[bytes]) -> tuple[list[int], Floats]:
    """How many vectors each result of `array_send` holds, and all of them. They have one shape."""
    if not sent[0][FIRST_SHAPE]:
        return [0] * len(sent), np.empty((0, 0), np.float32)
    size, width = struct.unpack(">ih", sent[0][FIRST_SHAPE])
    bodies = [array[_ARRAY_HEADER_BYTES:] for array in sent]
    numbers = np.frombuffer(b"".join(bodies), f">f{(size - _HEADER_BYTES) // width}")
    lines = numbers.reshape(-1, (size + 4) // numbers.itemsize)[:, -width:]
    return [len(body) // (size + 4) for body in bodies], lines.astype(np.float32)


def flatten(spans: Sequence[Span]) -> list[int]:
    return list(chain.from_iterable(spans))


def pair_up(bounds: Sequence[int]) -> tuple[Span, ...]:
    return tuple(zip(bounds[::2], bounds[1::2], strict=True))
