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
