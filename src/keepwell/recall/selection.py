"""Walking down a ranking and taking what may be shown, until there are enough hits."""

from keepwell.db.read_back import ReadRecord, ReadTurn
from keepwell.domain.hit import Hit, LeftOut
from keepwell.recall.excerpts import Excerpt, quoted_spans
from keepwell.recall.hits import HitList
from keepwell.recall.later import bring_later_statements
from keepwell.recall.nominees import NomineeReader
from keepwell.recall.query import Query
from keepwell.recall.ranker import Ranking
from keepwell.recall.relevance import Relevance
from keepwell.recall.restatements import drop_restatements

_SPARE_NOMINEES = 2


class Selection:
    """A turn and a record quoted from it count once, and no turn is a way round the policy."""

    def __init__(self, ranking: Ranking, query: Query, reader: NomineeReader) -> None:
        self._ranking, self._candidates, self._query = ranking, ranking.candidates, query
        self._reader = reader
        self._relevance = Relevance(ranking, query, reader.session)
        self._hits = HitList(ranking, query, reader)

    def choose(self) -> tuple[list[Hit], list[LeftOut]]:
        self._walk()
        if self._query.unasked:
            drop_restatements(self._hits, self._ranking)
        if self._query.with_updates:
            bring_later_statements(self._hits, self._ranking, self._query, self._reader)
        return self._hits.best_first()

    def _walk(self) -> None:
        ranking, limit = self._ranking, self._query.limit
        for batch in ranking.best_first(self._relevance.rows, limit + _SPARE_NOMINEES):
            for passage, read in self._reader.read(map(ranking.best_passage, batch)).items():
                if isinstance(read, ReadTurn):
                    self._take_turn(self._candidates.row_of_passage.item(passage), read)
                else:
                    self._hits.add_record(read)
                if len(self._hits) >= limit:
                    return

    def _take_turn(self, row: int, read: ReadTurn) -> None:
        allowed = self._hits.allowed_part(read)
        if not allowed:
            self._hits.add_successors(row, read)
        excerpt = allowed and self._unless_quoted(row, allowed)
        if excerpt and (excerpt := self._relevance.part_to_show(row, excerpt)):
            self._hits.add_turn(row, excerpt)

    def _unless_quoted(self, row: int, excerpt: Excerpt) -> Excerpt | None:
        """The part of a turn to show; None if a record quoted from it is shown in its place."""
        turn, rows = excerpt.read.turn, self._candidates.record_rows
        citing = self._reader.citing[turn.id].values()
        if not (quoting := list(filter(self._hits.may_show, citing))):
            return excerpt
        if any(cited.record.id in self._hits for cited in quoting):
            self._hits.leave_out(turn.id, "a record quoted from it is shown")
            return None
        quoting.sort(key=lambda cited: -self._ranking.scores[rows[cited.record.id]])
        for cited in quoting:
            if self._covers_match(cited, row, excerpt):
                self._hits.add_record(cited, ("quoted_turn", self._ranking.scores.item(row)))
                return None
        shown = [cited for cited in quoting if cited.record.id in self._query.shown]
        return excerpt.without(quoted_spans(excerpt.read, shown)) or None

    def _covers_match(self, cited: ReadRecord, row: int, excerpt: Excerpt) -> bool:
        terms = self._ranking.wanted.terms
        rest = excerpt.without(quoted_spans(excerpt.read, [cited]))
        if not rest or (excerpt.matched(terms) and not rest.matched(terms)):
            return True
        # Words do not settle it, so the record has to mean the query as much as the turn does.
        own_row = self._candidates.record_rows[cited.record.id]
        coverage, similarity = self._ranking.words.coverage, self._ranking.similarity
        is_further = similarity[own_row] < similarity[row] - 0.02
        return bool(coverage[own_row] >= coverage[row] and not is_further)
