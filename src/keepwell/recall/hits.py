"""The hits of one search, each with whatever has to come with it."""

from dataclasses import replace
from typing import TypeAlias

from keepwell.db.read_back import ReadRecord, ReadTurn
from keepwell.domain.hit import Hit, Layer, LeftOut
from keepwell.domain.lifecycle import Status
from keepwell.domain.turn import Role
from keepwell.recall.excerpts import GAP, Excerpt
from keepwell.recall.nominees import NomineeReader
from keepwell.recall.query import Query
from keepwell.recall.ranker import WEIGHTS, Ranking

Lift: TypeAlias = tuple[str, float]  # A reason, and the score that a hit has to reach for it.

_LEAD = 0.001
_CLOCK_SKEW = 60  # The database's clock may be ahead of this machine's.


class HitList:
    """`texts` has the row and the words of each hit, and of each standing record that ranked."""

    def __init__(self, ranking: Ranking, query: Query, reader: NomineeReader) -> None:
        self._ranking, self._candidates, self._query = ranking, ranking.candidates, query
        self._reader = reader
        self._hits: dict[str, Hit] = {}
        self._left_out: dict[str, str] = {}
        self.texts: dict[str, tuple[int, str]] = {}

    def __len__(self) -> int:
        return len(self._hits)

    def __contains__(self, id: str) -> bool:
        return id in self._hits

    def leave_out(self, id: str, reason: str) -> None:
        self._left_out[id] = reason

    def drop(self, id: str, reason: str) -> None:
        """Take a hit out again, unless it is standing or another one needs it."""
        if id in self._hits and not any(id in hit.outdated_by for hit in self._hits.values()):
            del self._hits[id], self.texts[id]
            self.leave_out(id, reason)

    def score_of(self, id: str) -> float:
        row, _ = self.texts[id]
        return self._hits[id].score if id in self._hits else self._ranking.scores.item(row)

    def allowed_part(self, read: ReadTurn, *, as_match: bool = True) -> Excerpt | None:
        """What the policy leaves of a passage. `as_match`, that has to be what matched."""
        turn, whole = read.turn, Excerpt.whole(read)
        citing = self._reader.citing[turn.id].values()
        withheld = self._candidates.withdrawals.withheld(whole, citing, self._ranking.now)
        rest, terms = whole.without(withheld), self._ranking.wanted.terms
        gone = whole.without(rest.spans) if withheld and as_match else None
        if not rest or (gone and gone.matched(terms) > rest.matched(terms)):
            self.leave_out(turn.id, next(iter(withheld.values())))
        elif self._query.unasked and read.is_reversed:
            self.leave_out(turn.id, "a later turn took it back")
        elif self._query.unasked and (turn.role, turn.session_id) == (
            Role.SUMMARY,
            self._reader.session,
        ):
            self.leave_out(turn.id, "it summarises the current conversation")
        else:
            return rest
        return None

    def may_show(self, read: ReadRecord) -> bool:
        query, record = self._query, read.record
        is_wanted = Layer.SEMANTIC in query.layers and query.filter.admits(record)
        return is_wanted and not read.lapse and record.id in self._candidates.record_rows

    def add_record(self, read: ReadRecord, lift: Lift | None = None) -> None:
        record = read.record
        if not self.may_show(read):
            return self.leave_out(record.id, read.lapse or "the filter leaves it out")
        if not lift and any(source.turn_id in self._hits for source in record.sources):
            return self.leave_out(record.id, "the turn that it quotes is shown")
        is_new, row = record.id not in self.texts, self._candidates.record_rows[record.id]
        self.texts[record.id] = row, record.text
        if is_new and record.id not in self._query.shown:
            self._hits[record.id] = Hit(
                id=record.id,
                text=record.text,
                layer=Layer.SEMANTIC,
                score=self._ranking.scores.item(row),
                sources=record.sources,
                why=self._ranking.why(row),
                record=record,
                stale=record.status is Status.STALE,
            )
        if lift:
            self._lift(record.id, *lift)
        if is_new and record.status is Status.CONFLICTED:
            disputed = [id for kind, id in read.links if kind == "contradicts"]
            for other in self._reader.in_force([id for id in disputed if id not in self.texts]):
                self.add_record(other, ("contradicts_a_hit", self.score_of(record.id)))
        return None

    def add_turn(self, row: int, excerpt: Excerpt) -> None:
        """Add it, with the records that have replaced a value which it mentions."""
        turn, text, score = excerpt.read.turn, excerpt.text, self._ranking.scores.item(row)
        at = self._ranking.now + (0 if self._query.as_of else _CLOCK_SKEW)
        newer = self._candidates.replacements.outdating(text, turn.said_at.timestamp(), at)
        current = list(filter(self.may_show, self._reader.in_force(newer)))
        if len(current) == len(newer):
            for read in current:
                # One that was not asked about can follow the turn.
                own_row = self._candidates.record_rows[read.record.id]
                leads = self._query.unasked or self._ranking.is_asked_about(own_row)
                self.add_record(read, ("replaces_old_value", score + (_LEAD if leads else -_LEAD)))
        if len(current) < len(newer) or any(id in self._reader.citing[turn.id] for id in newer):
            return self.leave_out(turn.id, "it mentions a value that has been replaced")
        hit = self._hits.get(turn.id) or Hit(
            id=turn.id,
            text="",
            layer=Layer.EPISODIC,
            score=score,
            sources=(),
            why=self._ranking.why(row),
            role=turn.role,
            stale=excerpt.read.is_reversed,
        )
        spans = [source.span for source in hit.sources if source.span]
        sources = sorted(
            [*hit.sources, *excerpt.without(spans).sources()], key=lambda s: s.span or ()
        )
        text = GAP.join(source.quote or "" for source in sources)
        outdated_by = tuple(dict.fromkeys([*hit.outdated_by, *newer]))
        self._hits[turn.id] = replace(
            hit, text=text, sources=tuple(sources), outdated_by=outdated_by
        )
        self.texts[turn.id] = row, text
        return None

    def add_successors(self, row: int, read: ReadTurn) -> None:
        """In place of a turn whose records were replaced. Theirs may not name the subject."""
        citing = self._reader.citing[read.turn.id].values()
        ids = [one.record.superseded_by for one in citing if one.record.superseded_by]
        for successor in filter(self.may_show, self._reader.in_force(ids) if ids else ()):
            self.add_record(successor, ("replaces_old_value", self._ranking.scores.item(row)))

    def mark_outdated(self, id: str, by: str) -> None:
        if (hit := self._hits.get(id)) and by not in hit.outdated_by:
            self._hits[id] = replace(hit, outdated_by=(*hit.outdated_by, by))
        self._lift(by, "later_statement", self.score_of(id) + _LEAD)

    def best_first(self) -> tuple[list[Hit], list[LeftOut]]:
        """The limit never parts an old value from what outdates it: the old value goes."""
        for hit in list(map(self._with_links, self._hits.values())):
            self._lift(hit.id, "linked", hit.score)
        ranked, shown = sorted(self._hits.values(), key=lambda hit: -hit.score), set[str]()
        for hit in ranked:
            for id in (*hit.outdated_by, hit.id):
                if id in self._hits and len(shown) < self._query.limit:
                    shown.add(id)
        ranked = [hit for hit in ranked if hit.id in shown]
        return ranked, [LeftOut(*item) for item in self._left_out.items() if item[0] not in shown]

    def _lift(self, id: str, reason: str, score: float, depth: int = 0) -> None:
        if (hit := self._hits.get(id)) and score > hit.score and depth <= len(self._hits):
            why = hit.why | {reason: hit.why.get(reason, 0) + score - hit.score}
            self._hits[id] = replace(hit, score=score, why=why)
            for later in hit.outdated_by:
                self._lift(later, "later_statement", score + _LEAD, depth + 1)

    def _with_links(self, hit: Hit) -> Hit:
        """A record gains a little, up to its score, from a better hit that it is linked to."""
        links = self._reader.records[hit.id].links if hit.record else []
        linked = [self._hits.get(id) for kind, id in links if kind in ("related", "supports")]
        lead = max((other.score - hit.score for other in linked if other), default=0)
        return replace(hit, score=hit.score + min(WEIGHTS["linked"], lead / 2)) if lead > 0 else hit
