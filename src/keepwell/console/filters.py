"""Narrowing and ordering what a search finds."""

from datetime import UTC, datetime

from pydantic import BaseModel

from keepwell.console.wording import state
from keepwell.domain.governance import Mention

LAYERS = {
    "pin": "Pins",
    "block": "Blocks",
    "record": "Records",
    "summary": "Summaries",
    "turn": "Turns",
}
STATES = {
    "": "Current",
    "any": "Any, ended too",
    "active": "In force",
    "stale": "Stale",
    "conflicted": "Conflicted",
    "waiting": "Waiting",
    "superseded": "Superseded",
    "archived": "Archived",
    "expired": "Expired",
    "revoked": "Revoked",
    "rejected": "Rejected",
}
_CURRENT = ("active", "stale", "conflicted", "waiting")
_NEVER = datetime.min.replace(tzinfo=UTC)


class Filters(BaseModel):
    """A search as its address gives it. `scope` is one label, such as `agent=scout`."""

    q: str = ""
    layer: str = ""
    scope: str = ""
    kind: str = ""
    origin: str = ""
    status: str = ""
    page: int = 1

    def given(self, **changes: str) -> dict[str, str]:
        """The query of a link to the first page of this search, or of a changed one."""
        values = {**self.model_dump(exclude={"page"}), **changes}
        return {name: value for name, value in values.items() if value}

    def admits(self, found: Mention) -> bool:
        if self.layer not in ("", found.kind) or not self._is_in_scope(found):
            return False
        record = found.record
        if record is None:
            return not self.kind and not self.origin and self.status in ("", "any")
        return (
            self.kind in ("", record.kind)
            and self.origin in ("", record.origin)
            and (self.status in ("any", state(record)) if self.status else is_current(found))
        )

    def _is_in_scope(self, found: Mention) -> bool:
        name, _, value = self.scope.partition("=")
        spoke = name == "agent" and found.turn is not None and found.turn.agent == value
        return not self.scope or spoke or found.scope.get(name) == value


def is_current(found: Mention) -> bool:
    return found.record is None or state(found.record) in _CURRENT


def in_order(mentions: list[Mention]) -> list[Mention]:
    """What has most hold on an agent comes first, and within a layer the newest."""
    newest_first = sorted(mentions, key=_time, reverse=True)
    return sorted(newest_first, key=lambda one: (not is_current(one), list(LAYERS).index(one.kind)))


def _time(found: Mention) -> datetime:
    if found.record:
        return found.record.valid_from
    if found.block:
        return found.block.updated_at
    return found.turn.said_at if found.turn else _NEVER
