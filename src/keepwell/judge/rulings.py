"""Checking the judge's reply against what it was shown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Record, Source
from keepwell.domain.text import Span, storable
from keepwell.domain.turn import Turn
from keepwell.judge import prompt
from keepwell.judge.excerpts import SentTurn
from keepwell.judge.prompt import JudgeReply, ReplyItem

_KEY_CHARACTERS = 60
_WORDING_CHARACTERS = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruling:
    """A statement that the judge says lasts, whose quote has been found in the user's words.

    `target` is the id of a record that it was shown, or the `id` of an earlier ruling.
    """

    id: str
    turn: Turn
    span: Span
    kind: str
    is_personal: bool
    wording: str
    key: str | None
    relation: str
    target: str

    @property
    def source(self) -> Source:
        return self.turn.source(self.span)

    @property
    def text(self) -> str:
        return self.wording or " ".join(self.turn.text[slice(*self.span)].split())

    def overlaps(self, record: Record) -> bool:
        """Whether `record` cites any of the same words."""
        return cites(record, self.turn, self.span)


def cites(record: Record, turn: Turn, span: Span) -> bool:
    cited = (s.span for s in record.sources if s.turn_id == turn.id and s.span)
    return any(start < span[1] and span[0] < end for start, end in cited)


def checked(
    reply: JudgeReply, excerpts: Sequence[SentTurn], known: Collection[str]
) -> tuple[list[Ruling], list[str]]:
    """The rulings in the order of their turns, and why each of the other items was dropped."""
    rulings, dropped, ids = [], [], set(known)
    for item in reply.memories:
        try:
            rulings.append(_ruling(item, excerpts, ids))
        except InvalidInput as fault:
            dropped.append(str(fault))
        ids.add(item.id or "")
    order = {excerpt.turn.id: number for number, excerpt in enumerate(excerpts)}
    return sorted(rulings, key=lambda ruling: order[ruling.turn.id]), dropped


def _ruling(item: ReplyItem, excerpts: Sequence[SentTurn], ids: Collection[str]) -> Ruling:
    kind, scope, relation = (
        (value or "").strip().lower() for value in (item.kind, item.scope, item.relation)
    )
    if kind not in prompt.KINDS or scope not in prompt.SCOPES or relation not in prompt.RELATIONS:
        raise InvalidInput("The judge gave a kind, scope or relation that it was not offered.")
    if relation and not (item.target and item.target in ids):
        raise InvalidInput("The judge named a record that it was not shown.")
    wording, key = (" ".join(storable(text or "").split()) for text in (item.wording, item.key))
    if len(wording) > _WORDING_CHARACTERS:
        raise InvalidInput("The judge's wording is far longer than a sentence.")
    turn, span = _located(item, excerpts)
    return Ruling(
        id=item.id or "",
        turn=turn,
        span=span,
        kind=prompt.KINDS[kind],
        is_personal=scope == "person",
        wording="" if wording.split() == item.quote.split() else wording,
        key=key if 0 < len(key) <= _KEY_CHARACTERS else None,
        relation=relation,
        target=(item.target or "") if relation else "",
    )


def _located(item: ReplyItem, excerpts: Sequence[SentTurn]) -> tuple[Turn, Span]:
    if 1 <= item.turn <= len(excerpts):
        excerpt = excerpts[item.turn - 1]
        if span := excerpt.locate(item.quote):
            return excerpt.turn, span
    raise InvalidInput("The judge quoted words that the user did not type in that turn.")
