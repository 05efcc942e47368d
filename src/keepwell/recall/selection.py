"""Walking down a ranking and taking what may be shown, until there are enough hits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from keepwell.db.read_back import Nominees, ReadBack, ReadRecord, ReadTurn
from keepwell.db.transaction import Access
from keepwell.domain.forking import cached_property
from keepwell.domain.hit import Hit, Layer, LeftOut
from keepwell.domain.lifecycle import Status
from keepwell.domain.text import Span
from keepwell.domain.turn import Role
from keepwell.recall.cache import View
from keepwell.recall.query import Query
from keepwell.recall.ranker import WEIGHTS, Ranking
from keepwell.recall.relevance import adds_something, relevant
from keepwell.recall.terms import index_terms

_SPARE_NOMINEES = 2
_JUST_BELOW = 0.01
_CLOCK_SKEW = 60  # The database's clock may be ahead of this machine's.
# Nobody said that the turn behind such a record was wrong.
_HARMLESS_LAPSES = ("observed", "proposed", "approved", "lapsed unreviewed", "not yet valid")


class Selection:
    """A turn and a record quoted from it count once, and no turn is a way round the policy."""

    def __init__(
        self,
        ranking: Ranking,
        query: Query,
        view: View,
        access: Access,
        read: Callable[[Nominees], ReadBack],
    ) -> None:
        self._ranking, self._candidates, self._query = ranking, ranking.candidates, query
        self._read_back, self._session = read, access.scope.get("session")
        self._has_records = any(index.has_records for index in view.indexes.values())
        holding = [index for index in view.indexes.values() if index.statements]
        self._has_wider_records = len(holding) > 1 and not access.look_down
        self._known = ReadBack()
        self._citing: defaultdict[str, dict[str, ReadRecord]] = defaultdict(dict)
        self._hits: dict[str, Hit] = {}
        self._left_out: dict[str, str] = {}

    def choose(self) -> tuple[list[Hit], list[LeftOut]]:
        limit = self._query.limit
        for batch in self._ranking.best_first(self._eligible(), limit + _SPARE_NOMINEES):
            ids = [self._candidates.id_of(row) for row in batch]
            self._read(zip(batch, ids, strict=True))
            for row, id in zip(batch, ids, strict=True):
                if id in self._known.turns:
                    self._take_turn(row, self._known.turns[id])
                elif id in self._known.records:
                    self._take_record(self._known.records[id])
                if len(self._hits) >= limit:
                    break
            if len(self._hits) >= limit:
                break
        hits = sorted(map(self._with_links, self._hits.values()), key=lambda hit: -hit.score)
        left_out = (item for item in self._left_out.items() if item[0] not in self._hits)
        return hits, [LeftOut(*item) for item in left_out]

    @cached_property
    def _is_relevant(self) -> NDArray[np.bool_]:
        return relevant(self._ranking)

    def _eligible(self) -> NDArray[np.bool_]:
        candidates, query = self._candidates, self._query
        eligible = np.where(
            candidates.is_record, Layer.SEMANTIC in query.layers, Layer.EPISODIC in query.layers
        )
        if query.as_of:
            eligible &= candidates.is_record | (
                candidates.rows["said_at"] <= query.as_of.timestamp()
            )
        return eligible & self._is_relevant if query.unasked else eligible

    def _read(self, wanted: Iterable[tuple[int, str]]) -> None:
        turns, records = {}, []
        for row, id in wanted:
            if row < self._candidates.turns:
                turns[id] = self._ranking.best_passage(row)
            elif id not in self._known.records:
                records.append(id)
        if not (turns or records):
            return
        nominees = Nominees(
            turns=turns,
            records=records,
            as_of=self._query.as_of,
            has_records=self._has_records,
            has_wider_records=self._has_wider_records,
        )
        reading = self._read_back(nominees)
        self._known.turns |= reading.turns
        self._known.records |= reading.records
        for id, read in reading.records.items():
            for source in read.record.sources:
                self._citing[source.turn_id or ""][id] = read

    def _in_force(self, ids: Sequence[str]) -> list[ReadRecord]:
        """Those of the records that may be shown."""
        rows = self._candidates.record_rows
        self._read((rows[id], id) for id in ids if id in rows)
        found = (self._known.records.get(id) for id in ids if id in rows)
        return [read for read in found if read and not read.lapse]

    def _take_record(self, read: ReadRecord, lift: tuple[str, float] | None = None) -> None:
        """`lift` is a score that the record has to reach, and the reason."""
        record = read.record
        if record.id in self._hits or record.id in self._query.shown:
            return
        if read.lapse:
            self._left_out[record.id] = read.lapse
        elif not lift and any(source.turn_id in self._hits for source in record.sources):
            self._left_out[record.id] = "the turn that it quotes is shown"
        elif len(self._hits) < self._query.limit:
            row = self._candidates.record_rows[record.id]
            score, why = self._ranking.scores.item(row), self._ranking.why(row)
            if lift and lift[1] > score:
                score, why = lift[1], why | {lift[0]: lift[1] - score}
            self._hits[record.id] = Hit(
                id=record.id,
                text=record.text,
                layer=Layer.SEMANTIC,
                score=score,
                sources=record.sources,
                why=why,
                record=record,
                stale=record.status is Status.STALE,
            )
            if record.status is Status.CONFLICTED:
                disputed = [id for kind, id in read.links if kind == "contradicts"]
                for other in self._in_force(disputed):
                    self._take_record(other, ("contradicts_a_hit", score))

    def _take_turn(self, row: int, read: ReadTurn) -> None:
        turn, score = read.turn, self._ranking.scores.item(row)
        if reason := self._barred(read):
            self._left_out[turn.id] = reason
            return
        passage = self._unless_quoted(row, read)
        if passage is None:
            return
        text = turn.text[passage[0] - read.span[0] : passage[1] - read.span[0]]
        if self._query.unasked and not adds_something(text, self._ranking.wanted):
            return
        at = self._ranking.now + (0 if self._query.as_of else _CLOCK_SKEW)
        newer = self._candidates.replacements.outdating(
            text, self._candidates.rows["said_at"][row], at
        )
        if newer and not self._bring_along(newer, turn.id, score):
            self._left_out[turn.id] = "it mentions a value that has been replaced"
            return
        self._hits[turn.id] = Hit(
            id=turn.id,
            text=text,
            layer=Layer.EPISODIC,
            score=score,
            sources=(replace(turn.source(), quote=text, span=passage),),
            why=self._ranking.why(row),
            role=turn.role,
            stale=read.is_reversed,
            outdated_by=tuple(newer),
        )

    def _barred(self, read: ReadTurn) -> str | None:
        turn = read.turn
        for cited in self._citing[turn.id].values():
            if turn.id in cited.outdated_turns:
                return "its record has been edited"
            is_over = cited.lapse == "expired" and "session" in cited.record.scope
            if cited.lapse and cited.lapse not in _HARMLESS_LAPSES and not is_over:
                return f"its record is {cited.lapse}"
        if self._candidates.withdrawals.repeats_revoked(turn):
            return "it repeats a record that was revoked"
        if self._candidates.withdrawals.repeats_expired(turn, self._ranking.now):
            return "it repeats a record that has expired"
        if self._query.unasked and read.is_reversed:
            return "a later turn took it back"
        if self._query.unasked and turn.role is Role.SUMMARY and turn.session_id == self._session:
            return "it summarises the current conversation"
        return None

    def _unless_quoted(self, row: int, read: ReadTurn) -> Span | None:
        """The part of a turn to show; None if a record quoted from it is shown in its place."""
        turn, rows = read.turn, self._candidates.record_rows
        quoting = [c for c in self._citing[turn.id].values() if not c.lapse and c.record.id in rows]
        if not quoting or Layer.SEMANTIC not in self._query.layers:
            return read.span
        if any(cited.record.id in self._hits for cited in quoting):
            self._left_out[turn.id] = "a record quoted from it is shown"
            return None
        quoting.sort(key=lambda cited: -self._ranking.scores[rows[cited.record.id]])
        for cited in quoting:
            if self._covers_match(cited, row, read):
                self._take_record(cited, ("quoted_turn", self._ranking.scores.item(row)))
                return None
        shown = [cited for cited in quoting if cited.record.id in self._query.shown]
        return max(_outside(read, shown), key=lambda s: self._matched(read, s), default=None)

    def _covers_match(self, cited: ReadRecord, row: int, read: ReadTurn) -> bool:
        rest = [self._matched(read, span) for span in _outside(read, [cited])]
        in_rest = max((matched for matched, _ in rest), default=0)
        in_whole, _ = self._matched(read, read.span)
        if not rest or (in_whole and not in_rest):
            return True
        # Words do not settle it, so the record has to mean the query as much as the turn does.
        own_row = self._candidates.record_rows[cited.record.id]
        coverage, similarity = self._ranking.words.coverage, self._ranking.similarity
        is_further = similarity[own_row] < similarity[row] - 0.02
        return bool(coverage[own_row] >= coverage[row] and not is_further)

    def _matched(self, read: ReadTurn, span: Span) -> tuple[int, int]:
        """How many of the query's terms a part of the passage holds, and its length."""
        text = read.turn.text[span[0] - read.span[0] : span[1] - read.span[0]]
        return len(set(self._ranking.wanted.terms).intersection(index_terms(text))), len(text)

    def _bring_along(self, ids: list[str], turn_id: str, score: float) -> bool:
        """Take the current records with a turn, and say whether the turn may come too."""
        current = self._in_force(ids) if Layer.SEMANTIC in self._query.layers else []
        if len(current) < len(ids):
            return False
        for read in current:
            # `context` needs the record first. Elsewhere one that was not asked about can follow.
            row = self._candidates.record_rows[read.record.id]
            leads = self._query.unasked or self._is_relevant[row]
            self._take_record(read, ("replaces_old_value", score if leads else score - _JUST_BELOW))
        is_quoted = any(id in self._hits for id in self._citing[turn_id])
        return len(self._hits) < self._query.limit and not is_quoted

    def _with_links(self, hit: Hit) -> Hit:
        """A record gains a little, up to its score, from a better hit that it is linked to."""
        if not hit.record:
            return hit
        links = self._known.records[hit.id].links
        linked = [self._hits.get(id) for kind, id in links if kind in ("related", "supports")]
        lead = max((other.score - hit.score for other in linked if other), default=0)
        if lead <= 0:
            return hit
        gain = min(WEIGHTS["linked"], lead / 2)
        return replace(hit, score=hit.score + gain, why=hit.why | {"linked": gain})


def _outside(read: ReadTurn, records: Iterable[ReadRecord]) -> list[Span]:
    """The parts of a passage, with any words in them, that none of `records` quotes."""
    (start, end), text = read.span, read.turn.text
    quoted = sorted(
        source.span or read.span
        for cited in records
        for source in cited.record.sources
        if source.turn_id == read.turn.id
    )
    gaps, reached = [], start
    for (_, after), (before, _) in pairwise([(start, start), *quoted, (end, end)]):
        reached = max(reached, after)
        if any(map(str.isalnum, text[reached - start : max(min(before, end) - start, 0)])):
            gaps.append((reached, min(before, end)))
    return gaps
