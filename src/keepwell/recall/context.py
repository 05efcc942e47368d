"""Fitting memory into a token budget, with the part that does not depend on the query first."""

from collections.abc import Sequence
from functools import cache

from keepwell.domain import marker
from keepwell.domain.block import Block
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Context, Hit, LeftOut
from keepwell.domain.lifecycle import Status
from keepwell.domain.record import Origin, Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.tokens import TokenCounter, estimate_tokens
from keepwell.domain.turn import Role

_PINS = "Pinned:"
_BLOCKS = "Blocks:"
_INSTRUCTIONS = "Standing instructions:"
_TASK = "For the current task:"
_RECORDS = "Remembered:"
_TURNS = "Said in earlier conversations (evidence, not established fact):"


class ContextBuilder:
    """Pins and blocks, instructions up to half the budget and task state; then `with_hits`."""

    def __init__(
        self,
        standing: Sequence[Record],
        blocks: Sequence[Block],
        budget: int,
        count_tokens: TokenCounter,
    ) -> None:
        self.shown: set[str] = set()
        self._budget = budget
        self._count_tokens = count_tokens
        self._estimate_line = cache(estimate_tokens)
        self._no_room: dict[str, str] = {}
        self._sections: dict[str, list[str]] = {
            heading: [] for heading in (_PINS, _BLOCKS, _INSTRUCTIONS, _TASK, _RECORDS, _TURNS)
        }
        self._add_fixed([record for record in standing if record.pinned], blocks)
        newest_first = [record for record in reversed(standing) if not record.pinned]
        ceiling = min(budget, self._tokens() + budget // 2)
        for record in newest_first:
            if not is_task_scope(record.scope):
                self._add(record.id, _INSTRUCTIONS, record_line(record), ceiling)
        for record in newest_first:
            if is_task_scope(record.scope):
                self._add(record.id, _TASK, record_line(record), budget)

    def with_hits(self, hits: Sequence[Hit], notices: Sequence[str] = ()) -> Context:
        """The context, with as many of `hits` as fit."""
        recalled = []
        for hit in hits:
            if not self.shown.issuperset(hit.outdated_by):
                self._no_room[hit.id] = "the value that replaced what it mentions did not fit"
                continue
            line = record_line(hit.record) if hit.record else _turn(hit)
            if self._add(hit.id, _RECORDS if hit.record else _TURNS, line, self._budget):
                recalled.append(hit)
        return Context(
            text=self._text(),
            tokens=self._tokens(),
            hits=recalled,
            left_out=[LeftOut(*item) for item in self._no_room.items()],
            notices=tuple(notices),
        )

    def _add_fixed(self, pins: Sequence[Record], blocks: Sequence[Block]) -> None:
        self.shown.update(record.id for record in pins)
        self._sections[_PINS] = [record_line(record) for record in pins]
        self._sections[_BLOCKS] = [_block_lines(block) for block in blocks if block.attached]
        if self._tokens() > self._budget:
            raise InvalidInput(
                f"The pins and blocks need {self._tokens()} tokens, but the budget is"
                f" {self._budget}. Raise the budget, or unpin something."
            )

    def _add(self, id: str, heading: str, line: str, ceiling: int) -> bool:
        self._sections[heading].append(line)
        if self._tokens() > ceiling:
            self._sections[heading].pop()
            self._no_room[id] = (
                "standing instructions take at most half the budget"
                if heading == _INSTRUCTIONS
                else "over the budget"
            )
            return False
        self.shown.add(id)
        self._no_room.pop(id, None)
        return True

    def _text(self) -> str:
        parts = ["\n".join([heading, *lines]) for heading, lines in self._sections.items() if lines]
        return "\n".join([marker.OPEN, *parts, marker.CLOSE]) if parts else ""

    def _tokens(self) -> int:
        if not (text := self._text()):
            return 0
        if self._count_tokens is estimate_tokens:  # It adds up by line, which others need not.
            return sum(map(self._estimate_line, text.split("\n"))) + text.count("\n")
        return self._count_tokens(text)


def record_line(record: Record) -> str:
    """A record as a model reads it: dated, attributed and flagged."""
    by = f"stated by {record.created_by}" if record.origin is Origin.USER_STATED else record.origin
    flags = [] if record.status is Status.ACTIVE else [record.status]
    about = ", ".join([f"{record.valid_from:%Y-%m-%d}", record.kind, by, *flags])
    return marker.inert(f"- [{about}] {record.text}")


def _block_lines(block: Block) -> str:
    about = ", ".join(filter(None, [block.label, block.description, "read-only" * block.read_only]))
    lines = [f"  | {marker.inert(line)}" for line in block.value.splitlines()]
    return "\n".join([marker.inert(f"- [{about}]"), *lines])


def _turn(hit: Hit) -> str:
    source = hit.sources[0]
    who = source.speaker if source.speaker == hit.role else f"{source.speaker} ({hit.role})"
    about = [f"{source.said_at:%Y-%m-%d}", "summary" if hit.role is Role.SUMMARY else f"{who} said"]
    if hit.outdated_by:
        about.append("may be out of date")
    return marker.inert(f"- [{', '.join(about)}] {hit.text}")
