"""A record's page, what a person can do to it, and adding one."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response

from keepwell.console.forms import Text, filled_in, labels_in_use
from keepwell.console.rendering import status_of
from keepwell.console.sessions import Notice
from keepwell.console.visit import Visit, Visitor
from keepwell.domain.errors import InvalidInput, NotFound, PolicyError, ScopeError
from keepwell.domain.lifecycle import WAITING
from keepwell.domain.record import Outcome, Record, Source
from keepwell.domain.turn import Turn

router = APIRouter(prefix="/records")

Action = Literal["approve", "reject", "revoke", "restore", "confirm", "pin", "unpin"]
_DONE = {
    "approve": "Approved.",
    "reject": "Rejected. It will not be proposed again from the same source.",
    "revoke": "Revoked. No agent will recall it.",
    "restore": "Restored.",
    "confirm": "Confirmed as still true.",
    "pin": "Pinned. It is now in every context of its scope.",
    "unpin": "Unpinned.",
}
_ADDED = {
    Outcome.DUPLICATE: "That was already remembered.",
    Outcome.REPLACED: "Remembered, in place of an earlier record.",
    Outcome.CONFLICTED: "Remembered, but it may contradict another record.",
    Outcome.PENDING: "It is waiting for review.",
}
_LINKS = {
    "related": ("Related", "Related"),
    "supports": ("Supports", "Supported by"),
    "contradicts": ("May contradict", "May contradict"),
    "derived-from": ("Derived from", "Led to"),
    "shadows": ("Overrides, in this scope", "Overridden in a narrower scope by"),
}
_CONVERSATIONS = 3


@router.get("/new")
def ask_for_record(visit: Visitor) -> Response:
    return _new_page(visit, {"text": "", "kind": "fact", "pinned": False})


@router.post("/new")
def add(
    visit: Visitor,
    text: Text = "",
    kind: Text = "fact",
    project: Text = "",
    agent: Text = "",
    pinned: Annotated[bool, Form()] = False,
) -> Response:
    labels = filled_in({"project": project, "agent": agent})
    try:
        memory = visit.store.scope(user=visit.chosen_user, **labels)
        receipt = memory.remember(text, kind=kind, pinned=pinned)
    except (InvalidInput, PolicyError, ScopeError) as error:
        draft = {"text": text, "kind": kind, "pinned": pinned, **labels}
        problem = Notice(str(error), is_problem=True)
        return _new_page(visit, draft, notice=problem, status=status_of(error))
    return visit.done(_ADDED.get(receipt.outcome, "Remembered."), f"/records/{receipt.record.id}")


@router.get("/{id}")
def show(visit: Visitor, id: str, edit: bool = False) -> Response:
    record = visit.memory.get(id)
    draft = {"text": record.text, "kind": record.kind, "owner": record.owner, "reason": ""}
    return _page(visit, record, draft if edit else None)


@router.post("/{id}/edit")
def edit(
    visit: Visitor,
    id: str,
    revision: Annotated[int, Form()],
    text: Text = "",
    kind: Text = "",
    owner: Text = "",
    reason: Text = "",
) -> Response:
    record = visit.memory.get(id)
    try:
        if record.revision != revision:
            raise InvalidInput(
                "This record changed while you were editing. Compare, then save again."
            )
        visit.memory.edit(
            id, text=text, kind=kind or None, owner=owner or None, reason=reason.strip()
        )
    except (InvalidInput, PolicyError) as error:
        draft = {"text": text, "kind": kind, "owner": owner, "reason": reason}
        problem = Notice(str(error), is_problem=True)
        return _page(visit, record, draft, notice=problem, status=status_of(error))
    return visit.done("Saved.", f"/records/{record.id}")


@router.post("/{id}/{action}")
def act(visit: Visitor, id: str, action: Action, reason: Text = "") -> Response:
    record = visit.memory.get(id)
    try:
        if action in ("pin", "unpin"):
            visit.memory.edit(id, pinned=action == "pin", reason=f"{action}ned by a person")
        else:
            getattr(visit.memory, action)(id, reason=reason.strip())
    except (InvalidInput, PolicyError) as error:
        return visit.done(Notice(str(error), is_problem=True), f"/records/{record.id}")
    return visit.done(_DONE[action], f"/records/{record.id}")


def _new_page(visit: Visit, draft: dict[str, Any], **values: Any) -> Response:
    known = labels_in_use(visit.memory.scopes())
    return visit.page("new_record.html", draft=draft, known=known, **values)


def _page(visit: Visit, record: Record, draft: dict[str, str] | None, **values: Any) -> Response:
    memory = visit.memory
    is_waiting = record.stage in WAITING
    related = {
        "Replaced by": _visible(visit, record.superseded_by),
        "Would replace": memory.would_replace(record.id) if is_waiting else [],
        "Replaced": [] if is_waiting else _visible(visit, *record.supersedes),
    }
    for link in memory.links(record.id):
        outward, inward = _LINKS[link.kind]
        related.setdefault(outward if link.record_id == record.id else inward, []).append(
            link.other
        )
    return visit.page(
        "record.html",
        record=record,
        draft=draft,
        sources=[
            (source, _around(visit, source) if number < _CONVERSATIONS else [])
            for number, source in enumerate(record.sources)
        ],
        related={title: records for title, records in related.items() if records},
        history=memory.history(record.id),
        traces=memory.traces(record.id, limit=10),
        **values,
    )


def _visible(visit: Visit, *ids: str | None) -> list[Record]:
    """One of them may lie in a scope that this key cannot see."""
    found = []
    for id in filter(None, ids):
        with suppress(NotFound):
            found.append(visit.memory.get(id))
    return found


def _around(visit: Visit, source: Source) -> list[Turn]:
    try:
        return visit.memory.turn_in_context(source.turn_id, around=2) if source.turn_id else []
    except NotFound:  # The quote stands alone once its session has gone.
        return []
