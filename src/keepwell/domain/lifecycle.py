"""A record's two kinds of state, and every legal move between them."""

from enum import StrEnum
from typing import Final

from keepwell.domain.errors import InvalidInput


class Stage(StrEnum):
    """How much authority a record has. Only `DURABLE` is recalled."""

    OBSERVED = "observed"
    PROPOSED = "proposed"
    APPROVED = "approved"
    DURABLE = "durable"
    REJECTED = "rejected"
    EXPIRED = "expired"
    REVOKED = "revoked"


class Status(StrEnum):
    """Whether a record still holds. `STALE` and `CONFLICTED` are recalled with a flag."""

    ACTIVE = "active"
    STALE = "stale"
    CONFLICTED = "conflicted"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"


WAITING: Final = frozenset({Stage.OBSERVED, Stage.PROPOSED})
HOLDING: Final = frozenset({Status.ACTIVE, Status.STALE, Status.CONFLICTED})

MOVES: Final[dict[Stage | Status, set[Stage | Status]]] = {
    Stage.OBSERVED: {Stage.PROPOSED, Stage.APPROVED, Stage.REJECTED, Stage.EXPIRED},
    Stage.PROPOSED: {Stage.APPROVED, Stage.REJECTED, Stage.EXPIRED},
    Stage.APPROVED: {Stage.DURABLE},
    Stage.DURABLE: {Stage.PROPOSED, Stage.REVOKED, Stage.EXPIRED},
    Stage.REJECTED: {Stage.PROPOSED},
    Stage.EXPIRED: {Stage.PROPOSED, Stage.DURABLE, Stage.REVOKED},
    Stage.REVOKED: {Stage.DURABLE},
    Status.ACTIVE: {Status.STALE, Status.CONFLICTED, Status.SUPERSEDED, Status.ARCHIVED},
    Status.STALE: {Status.ACTIVE, Status.CONFLICTED, Status.SUPERSEDED, Status.ARCHIVED},
    Status.CONFLICTED: {Status.ACTIVE, Status.SUPERSEDED, Status.ARCHIVED},
    Status.SUPERSEDED: {Status.ACTIVE},
    Status.ARCHIVED: {Status.ACTIVE},
}


def check_move(record_id: str, present: Stage | Status, wanted: Stage | Status) -> None:
    """Raise unless `MOVES` lets a record go from `present` to `wanted`."""
    if wanted not in MOVES[present]:
        options = " or ".join(sorted(MOVES[present]))
        raise InvalidInput(
            f"Record {record_id} is {present}, so it cannot become {wanted}, only {options}."
        )
