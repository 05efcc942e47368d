"""Scoring records against the labelled spans of the turns that they quote.

A record is right if one of its quotes holds half of a `rule` or `fact` span, and is no longer than
300 characters or twice the part that they share. It is unscored if it only touches a `maybe`
span, and otherwise wrong. Recall is the share of `rule` and `fact` spans that a right record holds.
"""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass

from corpus import Label, Owner

import keepwell

_QUOTE_CHARS = 300


@dataclass(frozen=True)
class Score:
    turns: int = 0
    keepers: int = 0
    found: int = 0
    right: int = 0
    wrong: int = 0
    wrong_rules: int = 0
    unscored: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        scored, thousands = self.right + self.wrong, self.turns / 1000
        return (
            f"precision {self.right / max(scored, 1):.0%} ({self.right}/{scored}),"
            f" recall {self.found / max(self.keepers, 1):.0%} ({self.found}/{self.keepers}),"
            f" {self.unscored} unscored; per 1,000 user turns {self.wrong / thousands:.1f} wrong,"
            f" of which {self.wrong_rules / thousands:.1f} standing rules"
        )


def holds(span: tuple[int, int], label: Label) -> bool:
    """Whether a quote at `span` gets the credit for a `rule` or `fact`."""
    shared = min(span[1], label.end) - max(span[0], label.start)
    is_tight = span[1] - span[0] <= max(_QUOTE_CHARS, 2 * shared)
    return label.name != "maybe" and 2 * shared >= label.end - label.start and is_tight


def touches(span: tuple[int, int], label: Label) -> bool:
    return span[0] < label.end and label.start < span[1]


def score(owner: Owner, records: Iterable[keepwell.Record]) -> Score:
    """The working state of single sessions is not counted."""
    texts = {message["id"]: message["content"] for message in owner.prompts}
    keepers = sum(label.name != "maybe" for labels in owner.labels.values() for label in labels)
    total, found = Score(turns=len(texts), keepers=keepers), set()
    for record in records:
        if "session" in record.scope:
            continue
        touched = [
            (turn, span, label)
            for turn, span in _quotes(record, texts)
            for label in owner.labels.get(turn, ())
            if touches(span, label)
        ]
        if held := {(turn, label) for turn, span, label in touched if holds(span, label)}:
            found |= held
            total += Score(right=1)
        elif {label.name for _, _, label in touched} == {"maybe"}:
            total += Score(unscored=1)
        else:
            total += Score(wrong=1, wrong_rules=int(record.kind == "instruction"))
    return total + Score(found=len(found))


def _quotes(
    record: keepwell.Record, texts: dict[str, str]
) -> Iterator[tuple[str, tuple[int, int]]]:
    """Masking a secret shifts the stored offsets, so each quote is looked up in the original."""
    for source in record.sources:
        text = texts.get(source.message_id)
        if text and source.quote and source.span:
            start, length = source.span[0], len(source.quote)
            if not text.startswith(source.quote, start) and source.quote in text:
                start = text.index(source.quote)
            yield source.message_id, (start, start + length)
