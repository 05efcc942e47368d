"""What a search is asked, and what it gives."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

import numpy as np
from numpy.typing import NDArray

from keepwell.db.transaction import VisibleScope
from keepwell.domain.embedding import Floats
from keepwell.domain.filters import Filter
from keepwell.domain.hit import Hit, Layer, LeftOut
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.index import metadata_hashes


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """What to look for. An `unasked` query takes only what is relevant, and no tool output.

    `vector` is for a caller that has encoded `text` already. `shown` are the records that the
    reader has before it anyway. `with_updates`, a hit brings the later statements that change it.
    """

    text: str
    limit: int
    vector: Floats | None = None
    layers: Collection[Layer] = (Layer.SEMANTIC, Layer.EPISODIC)
    as_of: datetime | None = None
    filter: Filter = field(default_factory=Filter)
    unasked: bool = False
    with_updates: bool = True
    shown: Collection[str] = ()
    zone: tzinfo = UTC

    def now(self) -> datetime:
        """The time at which it is asked, in the asker's zone."""
        return self.as_of or datetime.now(self.zone)

    def allowed(self, candidates: CandidateSet) -> NDArray[np.bool_]:
        """The rows that the caller's filters may leave. A turn has no kind and no metadata."""
        is_record, said_at, only = candidates.is_record, candidates.rows["said_at"], self.filter
        rows = np.where(is_record, Layer.SEMANTIC in self.layers, Layer.EPISODIC in self.layers)
        if self.as_of:
            rows &= is_record | (said_at <= self.as_of.timestamp())
        if only.since:
            rows &= said_at >= only.since.timestamp()
        if only.until:
            rows &= said_at < only.until.timestamp()
        if only.kinds or only.metadata:
            entries, matches = metadata_hashes(only.metadata), np.zeros_like(rows)
            matches[candidates.turns :] = [
                entries <= one.metadata and (not only.kinds or one.standing.kind in only.kinds)
                for one in map(candidates.statements.__getitem__, candidates.record_rows)
            ]
            rows &= matches
        return rows


@dataclass(slots=True)
class Found:
    """The hits, best first, and what ranked among them but may not be shown."""

    scopes: list[VisibleScope]
    hits: list[Hit] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
