"""From a query to hits. The index only nominates; the database has the last word on each."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from keepwell.db import index_feed
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.hit import Hit, Layer
from keepwell.domain.record import Record
from keepwell.domain.turn import Role, Turn
from keepwell.inference.passages import split_passages
from keepwell.recall.cache import IndexCache
from keepwell.recall.index import ROLE_CODES
from keepwell.recall.ranker import Ranking, rank
from keepwell.recall.terms import terms

_RELEVANT_SIMILARITY = 0.35
_RELEVANT_COVERAGE = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """What to look for. An `unasked` query takes only what is relevant, and no tool output."""

    text: str
    vector: Floats
    limit: int
    layers: Collection[Layer] = (Layer.SEMANTIC, Layer.EPISODIC)
    as_of: datetime | None = None
    unasked: bool = False


def search(tx: Transaction, cache: IndexCache, query: Query) -> list[Hit]:
    """The best hits, best first. A turn and a record quoted from it count once, as the record."""
    query_terms = terms(query.text)
    with cache.visible_to(tx) as indexes:
        if not any(index.rows["live"].any() for index in indexes):
            return []
        ranking = rank(indexes, query_terms, query.vector)

    hits: dict[str, Hit] = {}
    quoted: set[str | None] = set()
    for row, found in _read_back(tx, ranking, query):
        if isinstance(found, Record):
            for source in found.sources:
                quoted.add(source.turn_id)
                hits.pop(source.turn_id or "", None)
        if found.id not in quoted:
            hits[found.id] = _hit(found, ranking, row, set(query_terms))
        if len(hits) == query.limit:
            break
    return list(hits.values())


def _read_back(
    tx: Transaction, ranking: Ranking, query: Query
) -> Iterator[tuple[int, Record | Turn]]:
    is_record = ranking.roles == ROLE_CODES[None]
    wanted = ranking.live & np.where(
        is_record, Layer.SEMANTIC in query.layers, Layer.EPISODIC in query.layers
    )
    if query.unasked:
        wanted &= ranking.roles != ROLE_CODES[Role.TOOL]
        wanted &= (ranking.similarity >= _RELEVANT_SIMILARITY) | (
            ranking.coverage >= _RELEVANT_COVERAGE
        )
    nominees = np.flatnonzero(wanted)
    nominees = nominees[np.argsort(-ranking.scores[nominees], kind="stable")]
    start, size = 0, query.limit + 4
    while len(batch := nominees[start : start + size]):
        record_ids = [ranking.ids[row] for row in batch if is_record[row]]
        turn_ids = [ranking.ids[row] for row in batch if not is_record[row]]
        present: dict[str, Record | Turn] = {
            **{r.id: r for r in index_feed.recallable_records(tx, record_ids, query.as_of)},
            **{t.id: t for t in index_feed.recallable_turns(tx, turn_ids, query.as_of)},
        }
        yield from (
            (row, present[ranking.ids[row]]) for row in batch if ranking.ids[row] in present
        )
        start, size = start + size, size * 2


def _hit(found: Record | Turn, ranking: Ranking, row: int, query_terms: set[str]) -> Hit:
    score, why = float(ranking.scores[row]), ranking.why(row) or {"meaning": 0.0}
    if isinstance(found, Record):
        return Hit(
            id=found.id,
            text=found.text,
            layer=Layer.SEMANTIC,
            score=score,
            sources=found.sources,
            why=why,
            record=found,
        )
    passages = split_passages(found.text)
    if len(passages) > 1:
        passages.sort(key=lambda at: -len(query_terms & set(terms(found.text[at[0] : at[1]]))))
    source = found.source(passages[0])
    return Hit(
        id=found.id,
        text=source.quote or "",
        layer=Layer.EPISODIC,
        score=score,
        sources=(source,),
        why=why,
        role=found.role,
    )
