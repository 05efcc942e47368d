"""Records, where they came from, and what a write reports about them."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.scope import Scope
from keepwell.domain.text import Span


class Origin(StrEnum):
    """Whose word a record is, in falling authority."""

    USER_STATED = "user-stated"
    IMPORTED = "imported"
    TOOL_OUTPUT = "tool-output"
    MODEL_INFERRED = "model-inferred"

    @property
    def authority(self) -> int:
        """Higher for an origin that outranks another."""
        return len(Origin) - list(Origin).index(self)


class CreatedFrom(StrEnum):
    """The way a record came in."""

    USER_INPUT = "user-input"
    EXTRACTION = "extraction"
    TOOL_OUTPUT = "tool-output"
    IMPORT = "import"


class Outcome(StrEnum):
    """What a write or a review did."""

    STORED = "stored"
    DUPLICATE = "duplicate"
    REPLACED = "replaced"
    CONFLICTED = "conflicted"
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    REVOKED = "revoked"
    RESTORED = "restored"
    CONFIRMED = "confirmed"
    EDITED = "edited"


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """The evidence for a memory. Only the fields that apply are set.

    Attributes:
        session_id: The conversation in which it was said.
        message_id: The message's id in that conversation.
        path: The file that it was read from.
        url: The page that it was read from.
        version: The version of that file or page.
        quote: The exact words.
        span: Where the quote starts and ends in the turn's text.
        speaker: Who said it.
        said_at: When it was said.
        turn_id: Keepwell's own id for the turn.
    """

    session_id: str | None = None
    message_id: str | None = None
    path: str | None = None
    url: str | None = None
    version: str | None = None
    quote: str | None = None
    span: Span | None = None
    speaker: str | None = None
    said_at: datetime | None = None
    turn_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One statement in semantic memory.

    Attributes:
        text: The statement.
        kind: One of the policy's kinds, such as `fact`, `decision` or `instruction`.
        key: The name of a single-valued fact.
        confidence: From 0 to 1.
        pinned: Whether it is in every context.
        owner: Who answers for it.
        sources: What it rests on.
        created_by: The user who wrote it.
        approved_by: The user who approved it, if it needed that.
        valid_from: When it became true.
        valid_to: When it stopped being true.
        last_validated_at: When it was last stated or confirmed.
        review_at: When it turns stale.
        supersedes: The ids of the records that it replaced.
        superseded_by: The id of the record that replaced it.
        metadata: The writer's own JSON.
    """

    id: str
    text: str
    kind: str
    key: str | None
    scope: Scope
    origin: Origin
    stage: Stage
    status: Status
    confidence: float
    pinned: bool
    owner: str
    sources: tuple[Source, ...]
    created_by: str
    created_from: CreatedFrom
    approved_by: str | None
    run_id: str | None
    created_at: datetime
    updated_at: datetime
    valid_from: datetime
    valid_to: datetime | None
    last_validated_at: datetime
    review_at: datetime | None
    expires_at: datetime | None
    supersedes: tuple[str, ...]
    superseded_by: str | None
    metadata: dict[str, Any]
    revision: int

    @property
    def holds(self) -> bool:
        """Whether it is durable and has not ended."""
        return self.stage is Stage.DURABLE and self.status in HOLDING

    @property
    def authority(self) -> int:
        """That of its origin, or of a person's word once a person has approved it."""
        return (self.origin if self.approved_by is None else Origin.USER_STATED).authority

    @property
    def is_vouched_for(self) -> bool:
        """Whether a person stated, imported or approved it. Only such a record can be a rule."""
        return self.authority >= Origin.IMPORTED.authority


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """What became of a write, and why.

    Attributes:
        record: The record as it is now.
        reasons: Why it had this outcome.
    """

    outcome: Outcome
    record: Record
    reasons: tuple[str, ...]
    policy_version: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Revision:
    """What one transaction did to one record.

    Attributes:
        action: Such as `stored`, `edited` or `revoked`.
        reason: Why it was done.
        before: The record's state before. None for the first revision.
        after: Its state afterwards.
    """

    record_id: str
    number: int
    action: str
    actor: str
    role: str
    at: datetime
    reason: str
    run_id: str | None
    policy_version: int
    before: dict[str, Any] | None
    after: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Refusal:
    """The receipt of a write that the policy refused. It never holds the text.

    Attributes:
        reason: Which rule of the policy refused it.
        scope: The labels of the handle that tried it.
    """

    at: datetime
    role: str
    reason: str
    policy_version: int
    scope: Scope = field(default_factory=dict)
