"""What the judge may see of a conversation: the user's own words, and the end of each reply."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from keepwell.consolidation.speakers import own_spans
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn
from keepwell.secrets import find_secrets, mask

LEAD_IN_TURNS = 8

_CUT = "[…]"
# In a longer turn, a person's own words are at either end.
_HEAD_CHARACTERS, _TAIL_CHARACTERS = 3000, 1000
_REPLY_CHARACTERS = 200
_BATCH_TURNS, _BATCH_CHARACTERS = 50, 16_000

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class SentTurn:
    """A user's turn as it is sent. `spans` are the parts that are shown, and may be quoted."""

    turn: Turn
    spans: tuple[Span, ...]
    reply_before: str

    @property
    def text(self) -> str:
        parts, end = [], 0
        for span in self.spans:
            parts += [_gap(self.turn.text[end : span[0]]), self.turn.text[slice(*span)]]
            end = span[1]
        return " ".join(filter(None, [*parts, _gap(self.turn.text[end:])]))

    def locate(self, quote: str) -> Span | None:
        """Where `quote` is in what was shown. Only its white space may differ."""
        if not any(map(str.isalnum, quote)) or len(quote) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
            return None
        pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
        found = (pattern.search(self.turn.text, *span) for span in self.spans)
        return next((match.span() for match in found if match), None)


def excerpts_of(turns: Sequence[Turn], after: int) -> Iterator[SentTurn]:
    """The turns past position `after` that hold words of the user's. Earlier ones give context."""
    own = own_spans(turns)
    reply: Turn | None = None
    for turn in turns:
        if turn.role is Role.ASSISTANT and turn.text:
            reply = turn
        elif turn.role is Role.USER:
            if turn.position > after and (spans := _shown(turn, own[turn.id])):
                yield SentTurn(turn, spans, _ending(reply.text) if reply else "")
            reply = None


def batches(items: Iterable[T], excerpt_of: Callable[[T], SentTurn | None]) -> Iterator[list[T]]:
    """`items` in order, in groups large enough to share the cost of the instructions."""
    batch: list[T] = []
    turns = characters = 0
    for item in items:
        if excerpt := excerpt_of(item):
            size = len(excerpt.text) + len(excerpt.reply_before)
            if turns == _BATCH_TURNS or characters + size > _BATCH_CHARACTERS:
                yield batch
                batch, turns, characters = [], 0, 0
            turns, characters = turns + 1, characters + size
        batch.append(item)
    if batch:
        yield batch


def _shown(turn: Turn, own: Iterable[Span]) -> tuple[Span, ...]:
    """Secrets are sought afresh, since an earlier release found fewer than this one."""
    spans = _joined(turn.text, own)
    for secret in find_secrets(turn.text):
        spans = _without(spans, secret)
    if sum(end - start for start, end in spans) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        offsets = [offset for span in spans for offset in range(*span)]
        spans = _without(spans, (offsets[_HEAD_CHARACTERS], offsets[-_TAIL_CHARACTERS]))
    return tuple(spans)


def _joined(text: str, sentences: Iterable[Span]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sentences:
        if spans and not any(map(str.isalnum, text[spans[-1][1] : start])):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _without(spans: Iterable[Span], cut: Span) -> list[Span]:
    parts = [p for a, b in spans for p in ((a, min(b, cut[0])), (max(a, cut[1]), b))]
    return [(start, end) for start, end in parts if start < end]


def _gap(left_out: str) -> str:
    return _CUT if left_out.strip() else ""


def _ending(reply: str) -> str:
    """Enough for "yes, always do that" to make sense."""
    words = " ".join(mask(reply).split())
    return words if len(words) <= _REPLY_CHARACTERS else f"…{words[-_REPLY_CHARACTERS:]}"
