"""The parts of a turn's passage that a hit shows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from keepwell.db.read_back import ReadRecord, ReadTurn
from keepwell.domain.record import Source
from keepwell.domain.text import Span
from keepwell.language.sentences import sentences
from keepwell.language.terms import index_terms

GAP = " … "
_LOOSE_ENDS = " \t\r\n.,;:!-–—"


@dataclass(frozen=True, slots=True)
class Excerpt:
    """`spans` are in order, and count from the start of the turn."""

    read: ReadTurn
    spans: tuple[Span, ...]

    @classmethod
    def whole(cls, read: ReadTurn) -> "Excerpt":
        return cls(read, (read.span,))

    def __bool__(self) -> bool:
        return bool(self.spans)

    @property
    def text(self) -> str:
        return GAP.join(map(self.text_at, self.spans))

    def text_at(self, span: Span) -> str:
        first = self.read.span[0]
        return self.read.turn.text[max(span[0] - first, 0) : max(span[1] - first, 0)]

    def sources(self) -> tuple[Source, ...]:
        source = self.read.turn.source()
        return tuple(replace(source, quote=self.text_at(span), span=span) for span in self.spans)

    def sentences(self) -> list[Span]:
        return self.found_by(sentences)

    def found_by(self, find: Callable[[str], list[Span]]) -> list[Span]:
        """The spans that `find` gives for each of its parts."""
        return [
            (span[0] + start, span[0] + end)
            for span in self.spans
            for start, end in find(self.text_at(span))
        ]

    def matched(self, terms: Iterable[str]) -> int:
        """How many of `terms` it holds."""
        return len(set(terms).intersection(index_terms(self.text)))

    def only(self, spans: Iterable[Span]) -> "Excerpt":
        """`spans` of it. Those with only white space between them become one."""
        joined: list[Span] = []
        for start, end in sorted(spans):
            if joined and not self.text_at((joined[-1][1], start)).strip():
                start = joined.pop()[0]
            joined.append((start, end))
        return Excerpt(self.read, tuple(joined))

    def without(self, cut: Iterable[Span]) -> "Excerpt":
        """What lies outside `cut` and has any word in it."""
        if not (cut := sorted(cut)):
            return self
        left = []
        for start, end in self.spans:
            reached = start
            for (_, after), (before, _) in pairwise([(start, start), *cut, (end, end)]):
                reached = max(reached, after)
                text = self.text_at((reached, min(before, end)))
                if any(map(str.isalnum, text)):
                    first = reached + len(text) - len(text.lstrip(_LOOSE_ENDS))
                    left.append((first, reached + len(text.rstrip())))
        return Excerpt(self.read, tuple(left))


def quoted_spans(read: ReadTurn, records: Iterable[ReadRecord]) -> list[Span]:
    """What `records` quote of a turn. One that cites it without a span quotes all of it."""
    return [
        source.span or read.span
        for cited in records
        for source in cited.record.sources
        if source.turn_id == read.turn.id
    ]
