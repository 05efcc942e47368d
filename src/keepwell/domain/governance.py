"""What the calls that look after a whole memory report."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from keepwell.domain.access import Grant
from keepwell.domain.block import Block
from keepwell.domain.hit import Layer
from keepwell.domain.policy import Policy
from keepwell.domain.record import Record
from keepwell.domain.run import Skipped
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredPolicy:
    """One version of the policy.

    Attributes:
        version: Its number.
        source: The TOML as it was written.
        settings: Every setting, defaults included.
        applied_at: When it took effect.
    """

    version: int
    source: str
    settings: Policy
    applied_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention:
    """A place where some words appear.

    Attributes:
        kind: `pin`, `block`, `record`, `summary` or `turn`.
        text: The whole text there.
        record: The record, if it is a pin or a record.
        block: The block, if it is one.
        turn: The turn, if it is one or a summary.
    """

    id: str
    kind: str
    layer: Layer
    text: str
    scope: Scope
    record: Record | None = None
    block: Block | None = None
    turn: Turn | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """A pin, block or record, before and after a correction.

    Attributes:
        kind: `pin`, `block` or `record`.
        before: Its text before.
        after: Its text afterwards.
    """

    id: str
    kind: str
    scope: Scope
    before: str
    after: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """What a correction would change, or has changed if it has a `run_id`.

    Attributes:
        changes: The texts that change.
        skipped: What is left as it is.
        turns: How many turns mention the old words. They stay as they were said.
    """

    changes: list[Change]
    skipped: list[Skipped]
    turns: int
    run_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Merge:
    """What a merge would move, or has moved if it has a `run_id`.

    Attributes:
        merged: The project that goes.
        kept: The project that stays.
        records: This user's records that move.
        turns: How many of this user's turns move.
    """

    merged: str
    kept: str
    records: list[Record]
    turns: int
    run_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Upkeep:
    """What upkeep did, or would do.

    Attributes:
        expired: The records whose time ran out.
        stale: The records that are due for review.
        archived: The records that went unused for too long.
        pruned: How many revisions and refusals were deleted.
    """

    expired: list[Record]
    stale: list[Record]
    archived: list[Record]
    pruned: int = 0
    run_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure:
    """The receipt of an erasure: counts and ids, and no content.

    Attributes:
        scopes: How many scopes were deleted.
        records: How many records.
        blocks: How many blocks.
        sessions: How many conversations.
        turns: How many turns. For one record, those that lost its words.
        record_ids: The ids of the deleted records.
        paused: Whether capture is still paused.
        warnings: The files that could not be changed.
    """

    scopes: int
    records: int
    blocks: int
    sessions: int
    turns: int
    policy_version: int
    record_ids: tuple[str, ...] = ()
    paused: bool = False
    warnings: tuple[str, ...] = ()


class Severity(StrEnum):
    """How much an audit's finding matters, in rising order."""

    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    def reaches(self, threshold: "Severity") -> bool:
        return list(Severity).index(self) >= list(Severity).index(threshold)


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """Something about a record that deserves a look.

    Attributes:
        code: A stable name for this kind of finding.
        advice: What to do.
        record: The record concerned.
    """

    code: str
    severity: Severity
    advice: str
    record: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditReport:
    """What an audit found.

    Attributes:
        records: How many records were checked.
        findings: The gravest first.
        grants: Every role's rights. None unless the key is an admin's.
    """

    records: int
    findings: list[Finding]
    grants: list[Grant] | None
    policy_version: int
