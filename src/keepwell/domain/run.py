"""Runs: groups of writes that can be listed and undone together."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.block import BlockRevision
from keepwell.domain.record import Revision
from keepwell.domain.scope import Scope
from keepwell.domain.usage import TokenUsage

UNDO_OF = "undo of "  # An undo is named this, and then the id of the run that it reversed.


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record or block that was left as it is, and why.

    Attributes:
        reason: Why it was left.
    """

    id: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo:
    """A run as it is listed.

    Attributes:
        name: What it is called.
        started_at: When it began.
        undone_by: The id of the run that reversed it.
        changes: How many changes it made.
        usage: What a judge was sent and wrote in it, if one took part.
        left_alone: What its undo did not reverse. With any, it is only partly undone.
    """

    id: str
    name: str
    scope: Scope
    started_at: datetime
    policy_version: int
    undone_by: str | None
    changes: int
    usage: TokenUsage | None = None
    left_alone: tuple[Skipped, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class RunReceipt:
    """Everything that a run changed, in order.

    Attributes:
        run: The run.
        writes: Its changes to records.
        block_writes: Its changes to blocks.
    """

    run: RunInfo
    writes: list[Revision]
    block_writes: list[BlockRevision]


@dataclass(frozen=True, slots=True, kw_only=True)
class UndoReport:
    """What an undo reversed.

    Attributes:
        run_id: The undo is a run itself, and so can be undone.
        reversed: The ids of what was put back.
        skipped: What has changed since, and so was left.
    """

    run_id: str
    reversed: list[str]
    skipped: list[Skipped]
    policy_version: int
