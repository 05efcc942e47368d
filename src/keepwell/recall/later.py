"""Finding the later statements that change what a hit says, which no rule may have acted on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepwell.db.read_back import ReadRecord, ReadTurn
from keepwell.domain.forking import cached_property
from keepwell.domain.record import Origin
from keepwell.domain.turn import Role
from keepwell.language.authorship import own_sentences
from keepwell.language.comparison import changed_terms
from keepwell.language.updates import as_order, may_update
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.hits import HitList
from keepwell.recall.nominees import NomineeReader
from keepwell.recall.postings import MOST_PASSAGES, Ints, hashed, term_hashes
from keepwell.recall.query import Query
from keepwell.recall.ranker import Ranking
from keepwell.recall.wording import Wording, hashes_of

_BEST_FEW = 3
_LONGEST_CHAIN = 4
_MOST_BY_WORDS = 3
_MOST_BY_MEANING = 2
_RIVALS = 12
_BEARS_ON_QUERY = 0.1
_SAME_POINT = 0.5
_SAME_SUBJECT = 0.25
_CHANGE_WORDS = hashes_of("recall.change_words")
_HINTS = _CHANGE_WORDS | hashes_of("recall.change_hints")


@dataclass(frozen=True, slots=True)
class _Nominee:
    """A later passage, and whether its meaning alone puts it on the subject of the earlier one.

    One that was found by the earlier one's `terms` has to state a change to one of them.
    """

    passage: int
    terms: frozenset[int] | None = None
    is_same_point: bool = False
    in_work: bool = False

    def updates(self, later: str, earlier: str) -> bool:
        if later in earlier or earlier.rstrip(".!") == later.rstrip(".!"):
            return False
        if self.terms is not None and self.terms.isdisjoint(_changed_in(later)):
            return False
        return may_update(
            later,
            earlier,
            same_subject=self.terms is None,
            same_point=self.is_same_point,
            in_work=self.in_work,
        )

    def is_ruled_out(self, candidates: CandidateSet, text: str | None = None) -> bool:
        """By its `text`, or without that by what an earlier search noted, which saves a read."""
        if self.terms is None:
            return False
        index, own = candidates.place_of(self.passage)
        if text is not None and own not in index.changed_terms:
            index.changed_terms[own] = _changed_in(text)
        return own in index.changed_terms and self.terms.isdisjoint(index.changed_terms[own])


def _changed_in(text: str) -> frozenset[int]:
    return frozenset(hashed(changed_terms(as_order(text))))


def bring_later_statements(
    hits: HitList, ranking: Ranking, query: Query, reader: NomineeReader
) -> None:
    """Add what outdates each hit, then what outdates that.

    `recall` goes by words, for its best few. `context` does so for all, and by meaning as well for
    the best few, since that is slow and among the rest it mostly finds talk on the same topic.
    """
    candidates = ranking.candidates
    finder, done = _Finder(ranking, query.allowed(candidates)), set[str]()
    lesser = set(sorted(hits.texts, key=hits.score_of)[:-_BEST_FEW])
    if not query.unasked:
        done |= lesser
    for _ in range(_LONGEST_CHAIN):
        pending = [id for id in hits.texts if id not in done]
        if not pending:
            break
        done.update(pending)
        nominated = []
        for id, own in zip(pending, finder.naming([hits.texts[id] for id in pending]), strict=True):
            if query.unasked and id not in lesser:
                own += finder.by_meaning(*hits.texts[id])
            distinct = {nominee.passage: nominee for nominee in own}.values()
            nominated += [(id, one) for one in distinct if not one.is_ruled_out(candidates)]
        found = reader.read(nominee.passage for _, nominee in nominated)
        for id, nominee in nominated:
            read = found.get(nominee.passage)
            if not read or nominee.is_ruled_out(candidates, _text_of(read)):
                continue
            row = candidates.row_of_passage.item(nominee.passage)
            later = _add(hits, reader, row, read, nominee, hits.texts[id][1])
            if later and later != id:
                hits.mark_outdated(id, by=later)


def _text_of(read: ReadTurn | ReadRecord) -> str:
    return read.turn.text if isinstance(read, ReadTurn) else read.record.text


def _add(
    hits: HitList,
    reader: NomineeReader,
    row: int,
    read: ReadTurn | ReadRecord,
    nominee: _Nominee,
    earlier: str,
) -> str | None:
    """If what was read updates `earlier`, add it or the sentences that do, and give its id."""
    records = reader.citing[read.turn.id].values() if isinstance(read, ReadTurn) else [read]
    for cited in records:
        if hits.may_show(cited) and nominee.updates(cited.record.text, earlier):
            hits.add_record(cited, ("later_statement", -np.inf))
            return cited.record.id
    if isinstance(read, ReadTurn) and (excerpt := hits.allowed_part(read, as_match=False)):
        own = excerpt.found_by(own_sentences)
        spans = [span for span in own if nominee.updates(excerpt.text_at(span), earlier)]
        if spans:
            hits.add_turn(row, excerpt.only(spans))
            return read.turn.id if read.turn.id in hits else None
    return None


class _Finder:
    """Nominates among the `allowed` rows. A weaker word never counts against a stronger one."""

    def __init__(self, ranking: Ranking, allowed: NDArray[np.bool_]) -> None:
        self._ranking, self._candidates, self._allowed = ranking, ranking.candidates, allowed

    def naming(self, hits: list[tuple[int, str]]) -> list[list[_Nominee]]:
        """For each row and text, the later passages with its rare terms beside a word of change."""
        candidates, found = self._candidates, [list[_Nominee]() for _ in hits]
        if not candidates.holding(_CHANGE_WORDS).any():
            return found
        terms = [term_hashes(text) - _HINTS for _, text in hits]
        every = list(frozenset[int]().union(*terms))
        term, passages, _ = candidates.occurrences(every, near_change=True)
        has_term = np.array([[one in own for one in every] for own in terms], bool)
        rows = np.array([[row] for row, _ in hits])
        hit, at = np.nonzero(
            has_term[:, term] & self._may_follow(rows, candidates.row_of_passage[passages])
        )
        if not len(hit):
            return found
        pairs, which = np.unique(hit * MOST_PASSAGES + passages[at], return_inverse=True)
        weight = np.bincount(which, candidates.rarity(every)[term[at]]).round(3)
        hit, passages = np.divmod(pairs, MOST_PASSAGES)
        best = np.lexsort([-candidates.row_of_passage[passages], -weight, hit])
        best = best[np.arange(len(hit)) - hit.searchsorted(hit) < _MOST_BY_WORDS]
        for nth, passage in zip(hit[best].tolist(), passages[best].tolist(), strict=True):
            found[nth].append(_Nominee(passage, terms[nth]))
        return found

    def by_meaning(self, row: int, text: str) -> list[_Nominee]:
        return [*self._hinting(row, text), *self._rivalling(row)]

    def _hinting(self, row: int, text: str) -> Iterator[_Nominee]:
        """The last passages with a name from `text` and any hint, as in "Heron is Kite now"."""
        candidates, wording = self._candidates, Wording.of(text)
        if not (names := wording.names - wording.numbers):
            return
        _, passages, _ = candidates.occurrences(names)
        rows = candidates.row_of_passage[passages]
        later = passages[self._may_follow(row, rows) & candidates.holding(_HINTS)[rows]]
        for passage in np.unique(later)[-_MOST_BY_MEANING:].tolist():
            yield _Nominee(passage, wording.terms - _HINTS)

    def _rivalling(self, row: int) -> list[_Nominee]:
        """The same speaker's later passages that bear on the query and mean much the same."""
        candidates, rows, found = self._candidates, self._rivals, []
        speakers = candidates.rows["speaker"]
        is_own = (speakers[rows] == speakers[row]) | (speakers[rows] < 0) | (speakers[row] < 0)
        for other in rows[self._may_follow(row, rows) & is_own].tolist():
            cosine = self._ranking.cosine(row, other) or 0
            has_hint = candidates.holding(_HINTS)[other]
            if cosine >= (_SAME_SUBJECT if has_hint else _SAME_POINT):
                passage = self._ranking.best_passage(other)
                in_work = candidates.in_coding_session.item(other)
                found.append(_Nominee(passage, None, cosine >= _SAME_POINT, in_work))
            if len(found) == _MOST_BY_MEANING:
                break
        return found

    @cached_property
    def _rivals(self) -> Ints:
        among = self._allowed & ~self._candidates.has_role(Role.ASSISTANT)
        among &= self._ranking.similarity >= _BEARS_ON_QUERY
        return np.array(next(self._ranking.best_first(among, _RIVALS), []), np.intp)

    def _may_follow(self, row: int | Ints, others: Ints) -> NDArray[np.bool_]:
        candidates = self._candidates
        said_at, session, authority = (
            candidates.rows["said_at"],
            candidates.session,
            self._authority,
        )
        is_later = np.where(
            session[others] == session[row], others > row, said_at[others] > said_at[row]
        )
        return np.asarray(is_later & self._allowed[others] & (authority[others] >= authority[row]))

    @cached_property
    def _authority(self) -> NDArray[np.int8]:
        candidates = self._candidates
        found = np.full(candidates.size, Origin.MODEL_INFERRED.authority, np.int8)
        found[candidates.has_role(Role.USER)] = Origin.USER_STATED.authority
        found[candidates.has_role(Role.TOOL) | candidates.has_role(Role.SUMMARY)] = -1
        found[candidates.turns :] = candidates.record_authority
        return found
