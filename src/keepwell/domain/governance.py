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
    """One version of the policy: the TOML as it was written, and every setting in force."""

    version: int
    source: str
    settings: Policy
    applied_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Mention:
    """A place where some words appear. `kind` is `pin`, `block`, `record`, `summary` or `turn`."""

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
    """A pin, block or record, before and after a correction."""

    id: str
    kind: str
    scope: Scope
    before: str
    after: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """What a correction would change, or has if it has a `run_id`. Turns stay as they were said."""

    changes: list[Change]
    skipped: list[Skipped]
    turns: int
    run_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Merge:
    """This user's records and turns that a merge would move, or has if it has a `run_id`."""

    merged: str
    kept: str
    records: list[Record]
    turns: int
    run_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Upkeep:
    """What upkeep did, or would do. `pruned` counts the revisions and refusals that it deleted."""

    expired: list[Record]
    stale: list[Record]
    archived: list[Record]
    pruned: int = 0
    run_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure:
    """The receipt of an erasure: counts and ids, and no content.

    For a record, `turns` are those that lost its words. `paused` says that capture is still paused.
    `warnings` name the files that could not be changed.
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
    """Something about a record that deserves a look. `code` is stable."""

    code: str
    severity: Severity
    advice: str
    record: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditReport:
    """The findings, gravest first. `grants` is None unless the key is an admin's."""

    records: int
    findings: list[Finding]
    grants: list[Grant] | None
    policy_version: int
