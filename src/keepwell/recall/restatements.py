"""Showing once what has been said several times."""

from keepwell.language.comparison import restates
from keepwell.recall.hits import HitList
from keepwell.recall.ranker import Ranking

_SAME_MEANING = 0.75
_LONGEST_STATEMENT = 300


def drop_restatements(hits: HitList, ranking: Ranking) -> None:
    """Of those that make one point, a standing record stays, else a record, else the best turn."""
    candidates = ranking.candidates
    speakers = candidates.rows["speaker"]

    def is_same(row: int, text: str, other_row: int, other: str) -> bool:
        if speakers[row] != speakers[other_row] and min(speakers[row], speakers[other_row]) >= 0:
            return False
        if text == other or max(len(text), len(other)) > _LONGEST_STATEMENT:
            return text == other
        return (ranking.cosine(row, other_row) or 0) >= _SAME_MEANING and restates(text, other)

    kept: list[tuple[int, str]] = []
    for id in sorted(hits.texts, key=lambda id: (id in hits, id not in candidates.record_rows)):
        said = hits.texts[id]
        if any(is_same(*said, *other) for other in kept):
            hits.drop(id, "it restates what is shown")
        else:
            kept.append(said)
