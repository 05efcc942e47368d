"""What consolidation reports and leaves behind: its report, links and summaries."""

from dataclasses import dataclass, field
from enum import StrEnum

from keepwell.domain.errors import Unavailable
from keepwell.domain.record import Record
from keepwell.domain.run import Skipped
from keepwell.domain.usage import TokenUsage


@dataclass(slots=True, kw_only=True)
class ConsolidationReport:
    """What one call did with the turns that were new to it.

    Attributes:
        turns: How many turns it read.
        promoted: The records that it put in force.
        proposed: The suggestions that wait for review.
        observed: Records that were only noted.
        task_state: Orders that hold for one conversation.
        flagged: Records that it marked as conflicted.
        withdrawn: Records that the user took back.
        repeated: How many statements were known already.
        passed_over: How many turns gave nothing.
        refused: Why each dropped candidate was dropped, without its text.
        run_id: The run that made these changes. None if there was nothing to write.
        judged: How many of the user's turns a judge read.
        usage: What that took.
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
    """Reads as `record_id` `kind` `target_id`.

    Attributes:
        target_id: The id of the record that it points to.
        other: The end that was not asked about.
    """

    record_id: str
    kind: LinkKind
    target_id: str
    other: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """A derivative of some messages, and never a source.

    Attributes:
        message_id: The message that holds it. None for one that Keepwell made.
        text: The summary.
        covers: The ids of the messages that it sums up.
        stale: Whether a later message reversed part of it.
        reversed_by: The id of that message.
    """

    session_id: str
    message_id: str | None
    text: str
    covers: tuple[str, ...]
    stale: bool = False
    reversed_by: str | None = None
