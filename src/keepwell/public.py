"""Every name that `import keepwell` offers."""

from keepwell.connecting import connect
from keepwell.domain.access import ApiKey, Grant, NewKey, Right
from keepwell.domain.errors import (
    AccessDenied,
    InvalidInput,
    KeepwellError,
    NotFound,
    PolicyError,
    ScopeError,
    Unavailable,
)
from keepwell.domain.hit import Context, Hit, Layer, LeftOut
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import CreatedFrom, Origin, Outcome, Receipt, Record, Revision, Source
from keepwell.domain.scope import GLOBAL
from keepwell.domain.turn import Appended, Role, Turn
from keepwell.handles.session import Session
from keepwell.inference.encoder import Encoder
from keepwell.memory import Memory
from keepwell.store import Store

__all__ = [
    "GLOBAL",
    "AccessDenied",
    "ApiKey",
    "Appended",
    "Context",
    "CreatedFrom",
    "Encoder",
    "Grant",
    "Hit",
    "InvalidInput",
    "KeepwellError",
    "Layer",
    "LeftOut",
    "Memory",
    "NewKey",
    "NotFound",
    "Origin",
    "Outcome",
    "PolicyError",
    "Receipt",
    "Record",
    "Revision",
    "Right",
    "Role",
    "ScopeError",
    "Session",
    "Source",
    "Stage",
    "Status",
    "Store",
    "Turn",
    "Unavailable",
    "connect",
]
