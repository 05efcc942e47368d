"""From a query to its cosine with each passage, on one scale whatever the encoder."""

from collections.abc import Mapping

import numpy as np

from keepwell.db import index_feed
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.errors import InvalidInput
from keepwell.domain.forking import cached_property
from keepwell.inference.encoder import Encoder
from keepwell.inference.onnx import OnnxEncoder
from keepwell.recall.index import ScopeIndex

_UNRELATED = (
    "The invoice is due at the end of the month",
    "My sister plays the cello",
    "Restart the server after changing the port",
    "It rained all week in the mountains",
    "Add two eggs and stir well",
    "The match ended in a draw",
)
_DEFAULT_BASELINE = 0.03


class Meanings:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    def cosines(
        self, indexes: Mapping[int, ScopeIndex], query: Floats, tx: Transaction | None
    ) -> Floats:
        """A value for each passage, NaN if it has no vector. Some indexes need `tx` for it."""
        found = []
        for scope_id, index in indexes.items():
            self._check(index, len(query))
            found.append(index.similarities(query))
            if tx and not index.holds_vectors:
                self._fill(found[-1], tx, scope_id, index, query)
        return self.rescaled(np.concatenate(found))

    @cached_property
    def is_default(self) -> bool:
        return self.encoder.identity == OnnxEncoder().identity

    def rescaled(self, cosines: Floats) -> Floats:
        if shift := self._shift:
            return (cosines - np.float32(shift)) / np.float32(1 - shift)
        return cosines

    @cached_property
    def _shift(self) -> float:
        """How much higher than the default this encoder puts unrelated texts. For e5 it is 0.7."""
        if self.is_default:
            return 0
        vectors = self.encoder.encode(_UNRELATED)
        pairs = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return float(np.clip(pairs.mean() - _DEFAULT_BASELINE, 0, 0.9))

    def _check(self, index: ScopeIndex, width: int) -> None:
        for name, other_width in index.encoders - {(self.encoder.identity, width)}:
            raise InvalidInput(
                f"This memory has vectors from the encoder {name} ({other_width} wide), not"
                f" {self.encoder.identity} ({width} wide). Connect with that encoder, or run"
                " `keepwell reindex` to the end with this one."
            )

    def _fill(
        self, cosines: Floats, tx: Transaction, scope_id: int, index: ScopeIndex, query: Floats
    ) -> None:
        firsts = dict(zip(index.rows["id"].tolist(), index.rows["first_passage"], strict=True))
        turns = index_feed.similarities(tx, scope_id, index.changes, self.encoder.identity, query)
        for id, found in turns:
            if (first := firsts.get(id.encode())) is not None:
                cosines[first : first + len(found)] = found
        for id, statement in index.statements.items():
            if statement.vector is not None:
                cosines[firsts[id.encode()]] = statement.vector @ query
