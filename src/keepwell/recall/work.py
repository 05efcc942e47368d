"""Putting the journal's answers among the hits of a search."""

from dataclasses import replace

from keepwell.domain.filters import Filter
from keepwell.domain.hit import Hit, Layer
from keepwell.journal.answers import JournalQuery
from keepwell.recall.query import Query


def journal_query(query: Query) -> JournalQuery | None:
    """What `query` asks of the journal, if anything. An entry has no kind, and no past state."""
    if Layer.EPISODIC not in query.layers or query.as_of or query.filter != Filter():
        return None
    return JournalQuery.of(query.text, query.now()) or None


def with_entries(entries: list[Hit], hits: list[Hit], limit: int) -> list[Hit]:
    """`entries` lead, and leave at least half the places to hits that they do not quote."""
    hits = [h for h in hits if h.record or not any(h.text in entry.text for entry in entries)]
    entries = entries[: max((limit + 1) // 2, limit - len(hits))]
    best = max((hit.score for hit in hits), default=0)
    scores = (best + len(entries) - at for at in range(len(entries)))
    leading = [
        replace(entry, score=score, why=dict.fromkeys(entry.why, score))
        for entry, score in zip(entries, scores, strict=True)
    ]
    return [*leading, *hits][:limit]
