"""What a form says about the page that it was on, so that it does only what was shown there."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from fastapi import Request

from keepwell.console.rendering import own_address
from keepwell.domain.block import Block
from keepwell.domain.record import Record


@dataclass(frozen=True, slots=True)
class Screen:
    """A form that states none of this is bound to nothing.

    Attributes:
        digest: The same for each sending of one form from one page.
        revisions: Those of the records and blocks that were shown, by id.
        may_end: The records that the page said would end, if it showed a plan.
        address: The page's own.
    """

    digest: bytes | None = None
    revisions: Mapping[str, int] = field(default_factory=dict)
    may_end: frozenset[str] | None = None
    address: str | None = None

    def showed(self, ids: Collection[str]) -> dict[str, int]:
        return {id: self.revisions[id] for id in ids if id in self.revisions}


def stamps(shown: Iterable[Record | Block]) -> str:
    """The value of a form's field `seen`."""
    return " ".join(f"{one.id}:{one.revision}" for one in shown)


async def read_screen(request: Request) -> Screen:
    if request.method != "POST":
        return Screen()
    form = await request.form()
    sent = json.dumps([str(request.url), form.multi_items()], default=str)
    pairs = (stamp.partition(":") for stamp in str(form.get("seen", "")).split())
    return Screen(
        digest=sha256(sent.encode()).digest() if form.get("page_id") else None,
        revisions={id: int(number) for id, _, number in pairs if _is_revision(number)},
        may_end=frozenset(str(form["ends"]).split()) if "ends" in form else None,
        address=own_address(request, str(form.get("page", ""))),
    )


def _is_revision(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
