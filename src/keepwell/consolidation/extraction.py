"""What reading a range of a session's turns gives, before anything is written."""

from dataclasses import dataclass, field
from enum import Enum, auto

from keepwell.domain.embedding import Embedding
from keepwell.domain.record import Origin
from keepwell.domain.text import Span
from keepwell.domain.turn import Turn


class Tier(Enum):
    """How far a statement may go. The less sure the reading, the cheaper it is to be wrong."""

    LASTING = auto()
    PROPOSED = auto()
    SUGGESTED = auto()  # A proposal that only the classifier stands behind.
    TASK = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Extracted:
    """A statement, and where it was said. `why` goes on its receipt."""

    turn: Turn
    span: Span
    text: str
    kind: str
    tier: Tier
    why: str
    origin: Origin = Origin.USER_STATED
    confidence: float | None = None
    accepted_in: Turn | None = None
    embedding: Embedding | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Dispute:
    """The user's objection to an `answer`. `remedy` locates what follows it in their turn.

    One that is not `outright`, such as a bare "no", counts only with the right value after it.
    """

    turn: Turn
    answer: Turn
    question: str
    outright: bool
    remedy: Span | None
    answer_embedding: Embedding


@dataclass(frozen=True, slots=True, kw_only=True)
class Reversal:
    """The user takes back what has the `dropped` words, or with none, what was said last.

    One that is `for_now` ends no lasting record. One that `names_a_plan` may reach further back.
    """

    turn: Turn
    dropped: frozenset[str]
    earlier: tuple[Turn, ...]
    for_now: bool
    names_a_plan: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class ForgetRequest:
    """The user asks to forget what is known about `topic`, or else what they said in `last`."""

    turn: Turn
    topic: str = ""
    is_sure: bool = True
    last: Turn | None = None


@dataclass(slots=True)
class Extraction:
    """All that was found in some turns, and why any candidates were dropped."""

    findings: list[Extracted] = field(default_factory=list)
    disputes: list[Dispute] = field(default_factory=list)
    reversals: list[Reversal] = field(default_factory=list)
    to_forget: list[ForgetRequest] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.findings or self.disputes or self.reversals or self.to_forget)
