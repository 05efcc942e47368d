"""A user's memory at a glance: their conversations, and what is known about them."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.record import Record
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionInfo:
    """One conversation in a listing.

    Attributes:
        id: What to pass to `session()`, on a handle with this `scope`.
        scope: The labels that its turns were stored under.
        agent: The agent that it was held with, if the turns name one.
        title: The start of the first thing that the user said.
        turns: How many messages it has.
        started_at: When the first was said.
        ended_at: When the last was said.
    """

    id: str
    scope: Scope
    agent: str | None
    title: str
    turns: int
    started_at: datetime
    ended_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """The user's own records in force. Each has its sources.

    Attributes:
        user: Whom it describes.
        sections: The latest records of each kind, with what describes the person first.
        left_out: How many older records did not fit.
        text: The same as lines for a prompt, each dated and attributed.
    """

    user: str
    sections: dict[str, tuple[Record, ...]]
    left_out: int
    text: str
