"""What consolidation reports and leaves behind: its report, links and summaries."""

from dataclasses import dataclass, field
from enum import StrEnum

from keepwell.domain.errors import Unavailable
from keepwell.domain.record import Record
from keepwell.domain.run import Skipped
from keepwell.domain.usage import TokenUsage


@dataclass(slots=True, kw_only=True)
class ConsolidationReport:
    """What one call did with the `turns` that were new to it.

    `passed_over` counts the turns that gave nothing. `refused` says why a candidate was dropped,
    without its text. `run_id` is None if there was nothing to write. `judged` counts the user's
    turns that a judge read, and `usage` is what that took.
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
    judged: int = 0
    usage: TokenUsage | None = None


class JudgeStopped(Unavailable):
    """The judge met a fault or its cap. `report` tells what was done before that."""

    report: ConsolidationReport


@dataclass(frozen=True, slots=True, kw_only=True)
class RecheckReport:
    """Which of the `checked` records would not be kept today.

    Attributes:
        checked: How many extracted records were read again.
        doubtful: Those that neither the built-in extractor nor the judge would keep.
        usage: What the judge took, if one was asked.
    """

    checked: int
    doubtful: list[Record]
    usage: TokenUsage | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SentToReview:
    """The records that now wait for review.

    Attributes:
        moved: The records, as they now stand.
        skipped: The ids that were left alone, each with the reason.
        run_id: The run to undo, or None if nothing was moved.
    """

    moved: list[Record]
    skipped: list[Skipped]
    run_id: str | None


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
