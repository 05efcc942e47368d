"""Rights, grants and API keys."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Right(StrEnum):
    """Something that a role may do. `docs/explanation/isolation.md` says what each allows."""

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
    """A role's right on some scopes.

    Attributes:
        role: The role's name.
        required_labels: The labels that such a scope must have.
        allowed_labels: The labels that it may have.
    """

    role: str
    right: Right
    required_labels: tuple[str, ...]
    allowed_labels: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class NewKey:
    """A key that was just made.

    Attributes:
        api_key: The key itself. This is the only time that it is known.
        role: What it may do.
        user: The one user that it may act for, if it is bound.
    """

    id: str
    api_key: str = field(repr=False)
    role: str
    user: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ApiKey:
    """What is kept about a key.

    Attributes:
        role: What it may do.
        user: The one user that it may act for, if it is bound.
        name: What it is called in listings.
        revoked_at: When it was revoked.
    """

    id: str
    role: str
    user: str | None
    name: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """Who a store acts as.

    Attributes:
        tenant: The tenant's number.
        key_id: The key's id.
        role: The key's role.
        user: The one user that it may act for, if it is bound.
        rights: What the role may do.
    """

    tenant: int
    key_id: str
    role: str
    user: str | None
    rights: tuple[Right, ...]
