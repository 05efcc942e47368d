"""Vectors as they pass between an encoder and the store."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.text import Span

Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Embedding:
    """A unit vector for each passage of a text, and the encoder that made them."""

    encoder: str
    passages: list[Span]
    vectors: Floats


def unit(vectors: Floats) -> Floats:
    """`vectors`, each scaled to length 1. One of all zeros stays so."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled
