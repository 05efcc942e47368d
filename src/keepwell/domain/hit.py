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
    """A recalled record or turn. `why` gives each signal's share of `score`.

    A `stale` hit is a record that is due for review, or a turn that a later one took back.
    `outdated_by` names the records, earlier among the hits, that replaced what a turn mentions.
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
    """Something that a context would have held, and why it does not."""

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
    """Some lines of a context. `id` is that of their record or hit, or their block's label."""

    id: str
    text: str


@dataclass(frozen=True, slots=True)
class ContextSection:
    """A heading of a context and the items under it."""

    name: SectionName
    heading: str
    items: tuple[ContextItem, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """Text to put before a model. `hits` is the recalled part of it.

    `sections` has the same text in parts. `notices` are for the user, not for the model.
    """

    text: str
    tokens: int
    hits: list[Hit]
    left_out: list[LeftOut]
    notices: tuple[str, ...] = ()
    sections: tuple[ContextSection, ...] = ()
