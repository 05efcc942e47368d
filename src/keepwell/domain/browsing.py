"""What a person who looks through memory asks for, and is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from keepwell.domain.governance import Finding, Mention
from keepwell.domain.hit import Context, LeftOut
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope
from keepwell.domain.trace import Trace
from keepwell.domain.turn import Turn

CURRENT = ("active", "stale", "conflicted", "waiting")

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Window(Generic[_Item]):
    """A part of a list: the items from `start` on, of `total`."""

    items: Sequence[_Item]
    start: int
    total: int


def window_start(total: int, page: int, size: int) -> int:
    """A page past the end is the last one: a queue shrinks as it is worked through."""
    return min(max(page - 1, 0), max(total - 1, 0) // size) * size


@dataclass(frozen=True, slots=True, kw_only=True)
class Criteria:
    """A search. An empty field matches anything, but an empty `state` only what is current.

    `label` is a name and a value. `layer` is a `Mention.kind`.
    """

    words: str = ""
    layer: str = ""
    label: tuple[str, str] | None = None
    kind: str = ""
    origin: str = ""
    state: str = ""

    @property
    def is_for_records(self) -> bool:
        """Whether it asks for something that blocks and turns do not have."""
        return bool(self.kind or self.origin or self.state not in ("", "any"))

    @property
    def agent(self) -> str | None:
        """A turn also belongs to the agent that it was said to, whatever its scope."""
        return self.label[1] if self.label and self.label[0] == "agent" else None

    def admits(self, scope: Scope) -> bool:
        return self.label is None or scope.get(self.label[0]) == self.label[1]


@dataclass(frozen=True, slots=True, kw_only=True)
class Matches:
    """A page of a search.

    Attributes:
        loose: The ids on the page that are close in meaning, and lack some of the words.
        counts: How many match in each layer.
        records: How many records in the chosen layer have all the words.
        ended: How many more would match if ended records counted.
    """

    found: Window[Mention]
    loose: frozenset[str]
    counts: Mapping[str, int]
    records: int
    ended: int
    notices: Sequence[str] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Transcript:
    """A page of a conversation.

    Attributes:
        kept: The records that cite its turns.
        recalls: The recalls that were made for it, by the id of the turn that prompted each.
        recalled: What those found, by id, as far as it is still there.
    """

    turns: Window[Turn]
    kept: Sequence[Record]
    recalls: Mapping[str, Sequence[Trace]]
    recalled: Mapping[str, Mention]


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """A context, all that was kept out of it, and what each id in the two stands for."""

    context: Context
    left_out: Window[LeftOut]
    subjects: Mapping[str, Mention]


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditPage:
    """Some findings. `counts` has the number of all findings with each code."""

    records: int
    counts: Mapping[str, int]
    findings: Window[Finding]


@dataclass(frozen=True, slots=True)
class Standing:
    """What every page says of a user."""

    waiting: int
    conflicts: int
    is_paused: bool
    has_memory: bool


@dataclass(frozen=True, slots=True)
class LastTurn:
    """Where and when a conversation was last active."""

    id: str
    session_id: str
    scope: Scope
    at: datetime
