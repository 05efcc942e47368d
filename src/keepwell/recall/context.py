"""Fitting memory into a token budget, with the part that does not depend on the query first."""

from collections.abc import Sequence

from keepwell.domain import marker
from keepwell.domain.block import Block
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Context, Hit, LeftOut
from keepwell.domain.lifecycle import Status
from keepwell.domain.record import Origin, Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.tokens import TokenCounter
from keepwell.domain.turn import Role

_PINS = "Pinned:"
_BLOCKS = "Blocks:"
_INSTRUCTIONS = "Standing instructions:"
_TASK = "For the task in hand:"
_RECORDS = "Remembered:"
_TURNS = "Said in earlier conversations (evidence, not established fact):"


class _Page:
    """Lines under headings, which grow only while they fit."""

    def __init__(self, count_tokens: TokenCounter) -> None:
        self._count_tokens = count_tokens
        self._sections: dict[str, list[str]] = {
            heading: [] for heading in (_PINS, _BLOCKS, _INSTRUCTIONS, _TASK, _RECORDS, _TURNS)
        }

    @property
    def text(self) -> str:
        parts = ["\n".join([heading, *lines]) for heading, lines in self._sections.items() if lines]
        return "\n".join([marker.OPEN, *parts, marker.CLOSE]) if parts else ""

    @property
    def tokens(self) -> int:
        return self._count_tokens(text) if (text := self.text) else 0

    def add(self, heading: str, line: str, budget: int | None = None) -> bool:
        self._sections[heading].append(line)
        if budget is not None and self.tokens > budget:
            self._sections[heading].pop()
            return False
        return True


def build_context(
    standing: Sequence[Record],
    blocks: Sequence[Block],
    hits: Sequence[Hit],
    budget: int,
    count_tokens: TokenCounter,
) -> Context:
    """Pins and blocks, instructions up to half the budget, task state, then the hits that fit."""
    page = _Page(count_tokens)
    shown = {record.id for record in standing if record.pinned}
    for record in standing:
        if record.pinned:
            page.add(_PINS, record_line(record))
    for block in blocks:
        if block.attached:
            page.add(_BLOCKS, _block_lines(block))
    if page.tokens > budget:
        raise InvalidInput(
            f"The pins and blocks need {page.tokens} tokens, but the budget is {budget}."
            " Raise the budget, or unpin something."
        )

    no_room: dict[str, str] = {}
    ceiling = min(budget, page.tokens + budget // 2)
    for record in reversed(standing):  # If not all fit, the newest do.
        if record.id in shown or is_task_scope(record.scope):
            continue
        if page.add(_INSTRUCTIONS, record_line(record), ceiling):
            shown.add(record.id)
        else:
            no_room[record.id] = "standing instructions take at most half the budget"

    for record in reversed(standing):
        if record.id not in shown and is_task_scope(record.scope):
            if page.add(_TASK, record_line(record), budget):
                shown.add(record.id)
            else:
                no_room[record.id] = "over the budget"

    recalled = []
    for hit in hits:
        if hit.id in shown:
            continue
        heading, line = (_RECORDS, record_line(hit.record)) if hit.record else (_TURNS, _turn(hit))
        if page.add(heading, line, budget):
            recalled.append(hit)
            no_room.pop(hit.id, None)
        else:
            no_room[hit.id] = "over the budget"
    left_out = [LeftOut(*item) for item in no_room.items()]
    return Context(text=page.text, tokens=page.tokens, hits=recalled, left_out=left_out)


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
    verb = "" if hit.role is Role.SUMMARY else " said"
    return marker.inert(f"- [{source.said_at:%Y-%m-%d}, {who}{verb}] {hit.text}")
