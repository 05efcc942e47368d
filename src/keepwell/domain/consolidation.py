"""What consolidation reports and leaves behind: its report, links and summaries."""

from dataclasses import dataclass, field
from enum import StrEnum

from keepwell.domain.record import Record


@dataclass(slots=True, kw_only=True)
class ConsolidationReport:
    """What one call did with the `turns` that were new to it.

    `passed_over` counts the turns that gave nothing. `refused` says why a candidate was dropped,
    without its text. `run_id` is None if there was nothing to write.
    """

    turns: int = 0
    promoted: list[Record] = field(default_factory=list)
    proposed: list[Record] = field(default_factory=list)
    observed: list[Record] = field(default_factory=list)
    task_state: list[Record] = field(default_factory=list)
    flagged: list[Record] = field(default_factory=list)
    withdrawn: list[Record] = field(default_factory=list)
    repeated: int = 0
    passed_over: int = 0
    refused: list[str] = field(default_factory=list)
    run_id: str | None = None


class LinkKind(StrEnum):
    """How one record bears on another."""

    RELATED = "related"
    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    DERIVED_FROM = "derived-from"
    SHADOWS = "shadows"


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """Reads as `record_id` `kind` `target_id`. `other` is the end that was not asked about."""

    record_id: str
    kind: LinkKind
    target_id: str
    other: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """A derivative of the messages whose ids it `covers`, and never a source.

    `message_id` is None for one that Keepwell made. `reversed_by` is the message that made it
    `stale`.
    """

    session_id: str
    message_id: str | None
    text: str
    covers: tuple[str, ...]
    stale: bool = False
    reversed_by: str | None = None
