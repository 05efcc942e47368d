"""What monitoring learns about a tenant. None of it names a user."""

from dataclasses import dataclass

from keepwell.domain.access import Right


@dataclass(frozen=True, slots=True, kw_only=True)
class RoleCheck:
    """Whether a role could use one of its rights just now.

    Attributes:
        role: The role's name.
        problem: What went wrong, or None.
    """

    role: str
    right: Right
    problem: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Backlog:
    """The records that wait for review."""

    waiting: int
    oldest_seconds: float
