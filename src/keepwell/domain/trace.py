"""What is kept of a recall, so that a person can see later why something was shown."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.hit import Layer, LeftOut
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class TracedHit:
    """A hit without its text, which stays in one place so that it can be deleted there."""

    id: str
    layer: Layer
    score: float
    why: dict[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    """One `call` of `recall` or `context` by a handle on `scope`, which searched `scopes`."""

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
