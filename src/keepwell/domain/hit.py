"""What `recall` and `context` give back."""

from dataclasses import dataclass
from enum import StrEnum

from keepwell.domain.record import Record, Source
from keepwell.domain.turn import Role


class Layer(StrEnum):
    """Where a memory lives: always in the context, in a session, or in a record."""

    WORKING = "working"
    EPISODIC = "episodic"
    SEMANTIC = "semantic"


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    """A recalled record or turn.

    Attributes:
        text: The record's statement, or the turn's words.
        score: Higher is better. It compares hits of one query only.
        sources: Where it came from.
        why: Each signal's share of the score.
        record: The record. None for a turn.
        role: Who spoke, for a turn.
        stale: Whether it is a record due for review, or a turn that a later one took back.
        outdated_by: The hits that replaced what it mentions.
    """

    id: str
    text: str
    layer: Layer
    score: float
    sources: tuple[Source, ...]
    why: dict[str, float]
    record: Record | None = None
    role: Role | None = None
    stale: bool = False
    outdated_by: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Something that a context would have held, and why it does not.

    Attributes:
        reason: Why it was left out.
    """

    id: str
    reason: str


class SectionName(StrEnum):
    """The parts of a context, in order. Those up to the hand-off do not depend on the query."""

    PINS = "pins"
    BLOCKS = "blocks"
    INSTRUCTIONS = "instructions"
    TASK = "task"
    HANDOFF = "handoff"
    RELEVANT_INSTRUCTIONS = "relevant_instructions"
    WORK = "work"
    RECORDS = "records"
    TURNS = "turns"


@dataclass(frozen=True, slots=True)
class ContextItem:
    """Some lines of a context.

    Attributes:
        id: The id of their record or hit, or their block's label.
        text: The lines.
    """

    id: str
    text: str


@dataclass(frozen=True, slots=True)
class ContextSection:
    """A heading of a context and the items under it.

    Attributes:
        heading: The line above the items.
        items: What it holds.
    """

    name: SectionName
    heading: str
    items: tuple[ContextItem, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """Text to put before a model.

    Attributes:
        text: The whole context.
        tokens: Its size, which is within the budget.
        hits: The part that was recalled for the query.
        left_out: What was held back, and why.
        notices: What the user should be told. They are not for the model.
        sections: The same text, in parts.
    """

    text: str
    tokens: int
    hits: list[Hit]
    left_out: list[LeftOut]
    notices: tuple[str, ...] = ()
    sections: tuple[ContextSection, ...] = ()
