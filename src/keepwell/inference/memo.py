"""An encoder that keeps what it has made, for work that is rehearsed before it is done."""

from collections.abc import Sequence

import numpy as np

from keepwell.domain.embedding import Floats
from keepwell.inference.encoder import Encoder


class MemoEncoder:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._made: dict[str, Floats] = {}

    @property
    def identity(self) -> str:
        return self._encoder.identity

    def encode(self, texts: Sequence[str]) -> Floats:
        if new := [text for text in texts if text not in self._made]:
            self._made.update(zip(new, self._encoder.encode(new), strict=True))
        return np.stack([self._made[text] for text in texts])

    def encode_query(self, query: str) -> Floats:
        return self._encoder.encode_query(query)
