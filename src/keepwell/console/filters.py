"""A search as its address gives it, and the menus that narrow it."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from keepwell.domain.arguments import text_argument
from keepwell.domain.browsing import Criteria
from keepwell.domain.text import storable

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
_MAX_CHARS = 1000


class Filters(BaseModel):
    """`scope` is one label, such as `agent=scout`."""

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

    def criteria(self) -> Criteria:
        words = " ".join(self.q.split())
        name, _, value = storable(self.scope).partition("=")
        return Criteria(
            words=words and text_argument("The search", words, limit=_MAX_CHARS),
            layer=self.layer,
            label=(name, value) if name else None,
            kind=storable(self.kind),
            origin=storable(self.origin),
            state=storable(self.status),
        )


def scope_menu(known: Mapping[str, Sequence[str]], chosen: str) -> dict[str, str]:
    labels = [f"{name}={value}" for name, values in known.items() for value in values]
    return {"": "Any"} | {one: one.replace("=", " ", 1) for one in (*labels, chosen) if one}
