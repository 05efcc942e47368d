"""Taking deleted turns out of an index, which is far quicker than loading it again."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from keepwell.db import index_feed
from keepwell.db.transaction import Transaction, VisibleScope
from keepwell.recall.index import ScopeIndex


def pruned(tx: Transaction, scope: VisibleScope, index: ScopeIndex) -> ScopeIndex | None:
    """`index` for the scope's new generation. None if more has happened than the loss of turns."""
    if not index.holds_vectors or scope.changes < index.changes:
        return None
    encoders = [name for name, _ in index.encoders]
    left = index_feed.remaining(tx, scope.id, index.changes, encoders, list(index.statements))
    ids, is_turn = np.frombuffer(left.turns.encode(), "S36"), index.rows["session"] >= 0
    kept = ~is_turn | np.isin(index.rows["id"], ids)
    if kept.all() or (kept & is_turn).sum() != len(ids) or left.records != len(index.statements):
        return None
    smaller = _only(index, kept)
    turns = smaller.rows[smaller.rows["session"] >= 0]
    encoded = sum(np.isin(turns["first_passage"], b.passages).sum() for b in smaller.vectors)
    # The name of a session or a speaker must not outlast its last turn.
    names = (len(set(turns[column].tolist()) - {-1}) for column in ("session", "speaker"))
    if (encoded, *names) != (left.encoded, len(index.sessions), len(index.speakers)):
        return None
    return replace(smaller, generation=scope.generation)


def _only(index: ScopeIndex, kept_rows: NDArray[np.bool_]) -> ScopeIndex:
    kept = kept_rows[index.passages["row"]]
    numbers = kept.cumsum() - 1
    rows, passages = index.rows[kept_rows], index.passages[kept]
    rows["first_passage"] = numbers[rows["first_passage"]]
    passages["row"] = (kept_rows.cumsum() - 1)[passages["row"]]
    return replace(
        index,
        rows=rows,
        passages=passages,
        postings=[block.only(kept, numbers) for block in index.postings],
        near_change=[block.only(kept, numbers) for block in index.near_change],
        vectors=[block.only(kept, numbers) for block in index.vectors],
        changed_terms={},
    )
