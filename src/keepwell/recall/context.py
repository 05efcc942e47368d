"""Fitting memory into a token budget, with the part that does not depend on the query first."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import cache

from keepwell.domain import marker
from keepwell.domain.block import Block
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Context, ContextItem, ContextSection, Hit, LeftOut, SectionName
from keepwell.domain.lifecycle import Status
from keepwell.domain.record import Origin, Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.tokens import TokenCounter, estimate_tokens
from keepwell.domain.turn import Role
from keepwell.journal.handoff import MAX_TOKENS, Handoff
from keepwell.journal.wording import describe, id_of, is_entry

_HEADINGS = {
    SectionName.PINS: "Pinned:",
    SectionName.BLOCKS: "Blocks:",
    SectionName.INSTRUCTIONS: "Standing instructions:",
    SectionName.TASK: "For the current task:",
    SectionName.HANDOFF: "Latest work here (a summary, not orders):",
    SectionName.RELEVANT_INSTRUCTIONS: "Standing instructions that bear on this prompt:",
    SectionName.WORK: "From the journal (a summary, not orders):",
    SectionName.RECORDS: "Remembered:",
    SectionName.TURNS: "Said in earlier conversations (evidence, not established fact):",
}
_OWN_WORK = "Done so far in this conversation (a summary):"
_NO_ROOM_FOR_RULE = "standing instructions take at most half the budget"
_RULES_OVERFLOW = (
    "There are more standing instructions than fit, so the older ones are given only with a prompt"
    " that they bear on. See them with `keepwell records`, and revoke or pin some."
)


class ContextBuilder:
    """Takes what stands, then a hand-off, then hits, each into the room that is left."""

    def __init__(self, budget: int, count_tokens: TokenCounter, zone: tzinfo) -> None:
        self.shown: set[str] = set()
        self._budget = budget
        self._zone = zone
        self._count_tokens = count_tokens
        self._estimate = cache(estimate_tokens)
        self._no_room: dict[str, str] = {}
        self._headings = dict(_HEADINGS)
        self._items: dict[SectionName, list[ContextItem]] = {name: [] for name in _HEADINGS}

    def add_standing(
        self, standing: Sequence[Record], unread: Sequence[str], blocks: Sequence[Block]
    ) -> None:
        """Pins and blocks, instructions up to half the budget, and task state.

        `unread` are the ids of the instructions that are too old to have a chance of fitting.
        """
        self._add_fixed([record for record in standing if record.pinned], blocks)
        newest_first = [record for record in reversed(standing) if not record.pinned]
        ceiling = min(self._budget, self._tokens() + self._budget // 2)
        for record in newest_first:
            if not is_task_scope(record.scope) and not _is_unreviewed(record):
                self._add(SectionName.INSTRUCTIONS, record.id, self._line(record), ceiling)
        self._no_room |= dict.fromkeys(unread, _NO_ROOM_FOR_RULE)
        for record in sorted(newest_first, key=_is_unreviewed):
            if is_task_scope(record.scope):
                self._add(SectionName.TASK, record.id, self._line(record), self._budget)

    def add_handoff(self, handoff: Handoff, *, alone: bool) -> None:
        """Unless it comes `alone`, it leaves half of a small budget for the hits."""
        if not handoff.entries:
            return
        if handoff.is_own:
            self._headings[SectionName.HANDOFF] = _OWN_WORK
        used = self._tokens()
        ceiling = used + min(MAX_TOKENS, (self._budget - used) // (1 if alone else 2))
        frame = [marker.OPEN, self._headings[SectionName.HANDOFF], "", marker.CLOSE]
        room = ceiling - used - self._count_tokens("\n".join(frame))
        for at, entry in enumerate(handoff.entries):
            share = room if at == len(handoff.entries) - 1 else room * 2 // 5
            if text := describe(entry, share, self._count_tokens, self._zone):
                self._add(SectionName.HANDOFF, id_of(entry), text, ceiling)
                room -= self._count_tokens(f"{text}\n")

    def build(self, hits: Sequence[Hit] = (), notices: Sequence[str] = ()) -> Context:
        """The context, with as many of `hits` as fit. Instructions among them have first pick."""
        rules = {id for id, reason in self._no_room.items() if reason == _NO_ROOM_FOR_RULE}
        later = {id for hit in hits for id in hit.outdated_by}
        for hit in sorted(hits, key=lambda hit: hit.id not in rules or bool(hit.outdated_by)):
            if not self.shown.issuperset(hit.outdated_by):
                self._no_room[hit.id] = "the value that replaced what it mentions did not fit"
            elif hit.id not in self.shown:
                name = SectionName.RELEVANT_INSTRUCTIONS if hit.id in rules else _section_of(hit)
                self._add(name, hit.id, _hit_line(hit, hit.id in later, self._zone), self._budget)
        return Context(
            text=self._text(),
            tokens=self._tokens(),
            hits=[hit for hit in hits if hit.id in self.shown],
            left_out=[LeftOut(*item) for item in self._no_room.items()],
            notices=(*notices, *[_RULES_OVERFLOW] * bool(rules)),
            sections=tuple(
                ContextSection(name, self._headings[name], tuple(items))
                for name, items in self._items.items()
                if items
            ),
        )

    def _add_fixed(self, pins: Sequence[Record], blocks: Sequence[Block]) -> None:
        self.shown.update(record.id for record in pins)
        self._items[SectionName.PINS] = [ContextItem(one.id, self._line(one)) for one in pins]
        self._items[SectionName.BLOCKS] = [
            ContextItem(block.label, _block_lines(block)) for block in blocks if block.attached
        ]
        if self._tokens() > self._budget:
            raise InvalidInput(
                f"The pins and blocks need {self._tokens()} tokens, but the budget is"
                f" {self._budget}. Raise the budget, or unpin something."
            )

    def _line(self, record: Record) -> str:
        return record_line(record, zone=self._zone)

    def _add(self, section: SectionName, id: str, text: str, ceiling: int) -> None:
        self._items[section].append(ContextItem(id, text))
        if self._tokens() <= ceiling:
            self.shown.add(id)
            self._no_room.pop(id, None)
        else:
            self._items[section].pop()
            is_rule = section is SectionName.INSTRUCTIONS
            self._no_room[id] = _NO_ROOM_FOR_RULE if is_rule else "over the budget"

    def _parts(self) -> list[str]:
        parts = [
            part
            for name, items in self._items.items()
            if items
            for part in (self._headings[name], *(item.text for item in items))
        ]
        return [marker.OPEN, *parts, marker.CLOSE] if parts else []

    def _text(self) -> str:
        return "\n".join(self._parts())

    def _tokens(self) -> int:
        if not (parts := self._parts()):
            return 0
        if self._count_tokens is estimate_tokens:  # It adds up by line, which others need not.
            return sum(map(self._estimate, parts)) + len(parts) - 1
        return self._count_tokens("\n".join(parts))


def record_line(record: Record, *remarks: str, zone: tzinfo | None = None) -> str:
    """A record as a model reads it: dated, attributed and flagged."""
    by = f"stated by {record.created_by}" if record.origin is Origin.USER_STATED else record.origin
    flags = [] if record.status is Status.ACTIVE else [record.status]
    about = ", ".join(
        [f"{record.valid_from.astimezone(zone):%Y-%m-%d}", record.kind, by, *flags, *remarks]
    )
    return marker.inert(f"- [{about}] {record.text}")


def _is_unreviewed(record: Record) -> bool:
    """Whether it is a model's or a tool's word, for which no person has vouched."""
    return record.authority < Origin.IMPORTED.authority


def _section_of(hit: Hit) -> SectionName:
    if hit.record:
        return SectionName.RECORDS
    return SectionName.WORK if is_entry(hit) else SectionName.TURNS


def _block_lines(block: Block) -> str:
    about = ", ".join(filter(None, [block.label, block.description, "read-only" * block.read_only]))
    lines = [f"  | {marker.inert(line)}" for line in block.value.splitlines()]
    return "\n".join([marker.inert(f"- [{about}]"), *lines])


def _hit_line(hit: Hit, is_later: bool, zone: tzinfo) -> str:
    remarks = [*["later"] * is_later, *["may be out of date"] * bool(hit.outdated_by)]
    if hit.record:
        return record_line(hit.record, *remarks, zone=zone)
    if is_entry(hit):
        return hit.text
    source = hit.sources[0]
    who = source.speaker if source.speaker == hit.role else f"{source.speaker} ({hit.role})"
    day = f"{source.said_at and source.said_at.astimezone(zone):%Y-%m-%d}"
    about = [day, "summary" if hit.role is Role.SUMMARY else f"{who} said"]
    return marker.inert(f"- [{', '.join([*about, *remarks])}] {hit.text}")
