"""Rights, grants and API keys."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Right(StrEnum):
    """Something that a role may do. `docs/isolation.md` says what each allows."""

    READ = "read"
    PROPOSE = "propose"
    BLOCKS = "blocks"
    RECORD = "record"
    WRITE = "write"
    APPROVE = "approve"
    INSPECT = "inspect"
    ERASE = "erase"
    WORK = "work"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True, kw_only=True)
class Grant:
    """A role's right on the scopes that have all the required labels and only allowed ones."""

    role: str
    right: Right
    required_labels: tuple[str, ...]
    allowed_labels: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class NewKey:
    """A key that was just made. This is the only time that `api_key` is known."""

    id: str
    api_key: str = field(repr=False)
    role: str
    user: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ApiKey:
    """What is kept about a key. `user` is the one user that it may act for, if it is bound."""

    id: str
    role: str
    user: str | None
    name: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """Who a store acts as. `user` is set if its key is bound to one."""

    tenant: int
    key_id: str
    role: str
    user: str | None
    rights: tuple[Right, ...]
