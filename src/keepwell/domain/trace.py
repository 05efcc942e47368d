"""What is kept of a recall, so that a person can see later why something was shown."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.hit import Layer, LeftOut
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class TracedHit:
    """A hit without its text, which stays in one place so that it can be deleted there.

    Attributes:
        score: How it ranked.
        why: Each signal's share of the score.
    """

    id: str
    layer: Layer
    score: float
    why: dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    """One call of `recall` or `context`.

    Attributes:
        seconds: How long it took.
        call: `recall` or `context`.
        query: What was asked.
        scopes: The scopes that were searched.
        hits: What was found.
        left_out: What was held back, and why.
        notices: What the user should be told.
    """

    id: str
    at: datetime
    seconds: float
    call: str
    query: str
    scope: Scope
    session_id: str | None
    scopes: list[Scope]
    hits: list[TracedHit]
    left_out: list[LeftOut]
    notices: list[str]
