"""What a search is asked, and what it gives."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from keepwell.db.transaction import VisibleScope
from keepwell.domain.embedding import Floats
from keepwell.domain.hit import Hit, Layer, LeftOut
from keepwell.recall.candidates import CandidateSet


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """What to look for. An `unasked` query takes only what is relevant, and no tool output.

    `vector` is for a caller that has encoded `text` already. `shown` are the records that the
    reader has before it anyway.
    """

    text: str
    limit: int
    vector: Floats | None = None
    layers: Collection[Layer] = (Layer.SEMANTIC, Layer.EPISODIC)
    as_of: datetime | None = None
    unasked: bool = False
    shown: Collection[str] = ()

    def allowed(self, candidates: CandidateSet) -> NDArray[np.bool_]:
        """The rows that the caller's filters leave."""
        is_record = candidates.is_record
        rows = np.where(is_record, Layer.SEMANTIC in self.layers, Layer.EPISODIC in self.layers)
        if self.as_of:
            rows &= is_record | (candidates.rows["said_at"] <= self.as_of.timestamp())
        return rows


@dataclass(slots=True)
class Found:
    """The hits, best first, and what ranked among them but may not be shown."""

    scopes: list[VisibleScope]
    hits: list[Hit] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
