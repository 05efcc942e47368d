"""Runs: groups of writes that can be listed and undone together."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.block import BlockRevision
from keepwell.domain.record import Revision
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo:
    """A run as it is listed. `undone_by` is the run that reversed it."""

    id: str
    name: str
    scope: Scope
    started_at: datetime
    policy_version: int
    undone_by: str | None
    changes: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RunReceipt:
    """Everything that a run changed, in order."""

    run: RunInfo
    writes: list[Revision]
    block_writes: list[BlockRevision]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record or block that was left as it is, and why."""

    id: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class UndoReport:
    """What an undo reversed. It is a run itself, `run_id`, and so can be undone."""

    run_id: str
    reversed: list[str]
    skipped: list[Skipped]
    policy_version: int
