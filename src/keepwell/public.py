"""Every name that `import keepwell` offers."""

from keepwell.admin.archive import backup, export_store, export_user, import_file, restore_backup
from keepwell.connecting import connect
from keepwell.consolidation.extractor import Candidate, Extractor
from keepwell.domain.access import ApiKey, Grant, Identity, NewKey, Right
from keepwell.domain.action import Action, ActionStatus, Commit, Todo, TodoStatus
from keepwell.domain.archive import Exported, Imported, Restored
from keepwell.domain.block import Block, BlockRevision
from keepwell.domain.consolidation import (
    ConsolidationReport,
    JudgeStopped,
    Link,
    LinkKind,
    RecheckReport,
    SentToReview,
    Summary,
)
from keepwell.domain.errors import (
    AccessDenied,
    InvalidInput,
    KeepwellError,
    NotFound,
    PolicyError,
    ScopeError,
    Unavailable,
)
from keepwell.domain.governance import (
    AuditReport,
    Change,
    Correction,
    Erasure,
    Finding,
    Mention,
    Merge,
    Severity,
    StoredPolicy,
    Upkeep,
)
from keepwell.domain.health import RoleCheck
from keepwell.domain.hit import (
    Context,
    ContextItem,
    ContextSection,
    Hit,
    Layer,
    LeftOut,
    SectionName,
)
from keepwell.domain.item import Item, ItemRevision
from keepwell.domain.journal import Failure, JournalEntry
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.overview import Profile, SessionInfo
from keepwell.domain.policy import Policy
from keepwell.domain.precedent import Precedent
from keepwell.domain.record import (
    CreatedFrom,
    Origin,
    Outcome,
    Receipt,
    Record,
    Refusal,
    Revision,
    Source,
)
from keepwell.domain.run import RunInfo, RunReceipt, Skipped, UndoReport
from keepwell.domain.scope import GLOBAL
from keepwell.domain.trace import Trace, TracedHit
from keepwell.domain.turn import Appended, Role, Turn
from keepwell.domain.usage import TokenUsage
from keepwell.handles.session import Session
from keepwell.inference.encoder import Encoder
from keepwell.inference.endpoint import EndpointEncoder
from keepwell.inference.onnx import OnnxEncoder
from keepwell.judge.judge import Judge
from keepwell.memory import Memory, Run
from keepwell.store import Store

__all__ = [
    "GLOBAL",
    "AccessDenied",
    "Action",
    "ActionStatus",
    "ApiKey",
    "Appended",
    "AuditReport",
    "Block",
    "BlockRevision",
    "Candidate",
    "Change",
    "Commit",
    "ConsolidationReport",
    "Context",
    "ContextItem",
    "ContextSection",
    "Correction",
    "CreatedFrom",
    "Encoder",
    "EndpointEncoder",
    "Erasure",
    "Exported",
    "Extractor",
    "Failure",
    "Finding",
    "Grant",
    "Hit",
    "Identity",
    "Imported",
    "InvalidInput",
    "Item",
    "ItemRevision",
    "JournalEntry",
    "Judge",
    "JudgeStopped",
    "KeepwellError",
    "Layer",
    "LeftOut",
    "Link",
    "LinkKind",
    "Memory",
    "Mention",
    "Merge",
    "NewKey",
    "NotFound",
    "OnnxEncoder",
    "Origin",
    "Outcome",
    "Policy",
    "PolicyError",
    "Precedent",
    "Profile",
    "Receipt",
    "RecheckReport",
    "Record",
    "Refusal",
    "Restored",
    "Revision",
    "Right",
    "Role",
    "RoleCheck",
    "Run",
    "RunInfo",
    "RunReceipt",
    "ScopeError",
    "SectionName",
    "SentToReview",
    "Session",
    "SessionInfo",
    "Severity",
    "Skipped",
    "Source",
    "Stage",
    "Status",
    "Store",
    "StoredPolicy",
    "Summary",
    "Todo",
    "TodoStatus",
    "TokenUsage",
    "Trace",
    "TracedHit",
    "Turn",
    "Unavailable",
    "UndoReport",
    "Upkeep",
    "backup",
    "connect",
    "export_store",
    "export_user",
    "import_file",
    "restore_backup",
]
