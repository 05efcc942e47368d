"""A record's page, and what a person can do to it."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response

from keepwell.console.differences import differences
from keepwell.console.forms import Text, as_known
from keepwell.console.submission import Done, Outdated, Submission, submit
from keepwell.console.visit import Visit, Visitor, refusal
from keepwell.domain.errors import InvalidInput, NotFound, PolicyError, ScopeError
from keepwell.domain.lifecycle import WAITING, Stage
from keepwell.domain.record import Record, Source
from keepwell.domain.turn import Turn

router = APIRouter(prefix="/records/{id}")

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
_LINKS = {
    "related": ("Related", "Related"),
    "supports": ("Supports", "Supported by"),
    "contradicts": ("May contradict", "May contradict"),
    "derived-from": ("Derived from", "Led to"),
    "shadows": ("Overrides, in this scope", "Overridden in a narrower scope by"),
}
_CONVERSATIONS = 3


@router.get("")
def show(visit: Visitor, id: str, edit: bool = False) -> Response:
    record = visit.memory.get(id)
    draft = {"text": record.text, "kind": record.kind, "owner": record.owner, "reason": ""}
    draft["project"] = record.scope.get("project", "")
    return _page(visit, record, draft if edit else None)


@router.post("/edit")
def edit(
    visit: Visitor,
    id: str,
    revision: Annotated[int, Form()],
    text: Text = "",
    kind: Text = "",
    owner: Text = "",
    project: Text = "",
    shown_project: Text = "",
    reason: Text = "",
) -> Response:
    record = visit.memory.get(id)
    target = project.strip() and as_known(project, visit.labels["project"])

    def work(form: Submission) -> Done:
        form.expect([record.id], **{record.id: revision})
        saved = form.memory.edit(
            record.id, text=text, kind=kind or None, owner=owner or None, reason=reason.strip()
        ).record
        if target == shown_project:
            return Done("Saved.", visit.url(f"/records/{saved.id}", back=visit.back))
        try:
            moved = form.editor.move(saved, target or None, reason.strip())
        except PolicyError as error:
            return Done(f"Saved, but not moved. {error}", is_problem=True)
        return Done("Saved and moved.", visit.url(f"/records/{moved}", back=visit.back))

    try:
        return submit(visit, "edit", work, f"/records/{record.id}")
    except Outdated as outdated:
        problem = differences(visit, outdated)
    except (InvalidInput, PolicyError, ScopeError) as error:
        problem = refusal(error)
    draft = {"text": text, "kind": kind, "owner": owner, "project": project, "reason": reason}
    return _page(visit, visit.memory.get(id), draft, **problem)


@router.post("/{action}")
def act(visit: Visitor, id: str, action: Action, reason: Text = "") -> Response:
    record = visit.memory.get(id)

    def work(form: Submission) -> Done:
        form.expect([record.id])
        form.meant_to_end.add(record.id)
        if action in ("pin", "unpin"):
            why = reason.strip() or f"{action}ned by a person"
            form.memory.edit(record.id, pinned=action == "pin", reason=why)
        else:
            getattr(form.memory, action)(record.id, reason=reason.strip())
        return Done(_DONE[action])

    try:
        return submit(visit, action, work, f"/records/{record.id}")
    except (InvalidInput, PolicyError) as error:
        return _page(visit, record, None, **refusal(error))


def _page(visit: Visit, record: Record, draft: dict[str, str] | None, **values: Any) -> Response:
    memory = visit.memory
    is_waiting = record.stage in WAITING
    may_come_into_force = not record.holds and record.stage is not Stage.APPROVED
    would_end = memory.would_replace(record.id) if may_come_into_force else []
    related = {
        "Replaced by": _visible(visit, record.superseded_by),
        "Approving it would end" if is_waiting else "Restoring it would end": would_end,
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
        would_end=would_end,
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
