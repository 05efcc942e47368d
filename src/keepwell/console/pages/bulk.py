"""Acting on the ticked results of a search, or on all of them, as one run."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from keepwell.console.filters import Filters
from keepwell.console.forms import Flag, Text, Ticked, as_known
from keepwell.console.submission import Done, Submission, submit
from keepwell.console.visit import Visit, Visitor
from keepwell.domain.browsing import Window
from keepwell.domain.errors import InvalidInput

router = APIRouter(prefix="/memory")

Action = Annotated[Literal["revoke", "confirm", "pin", "move", "erase"], Form()]
MOST_AT_ONCE = 1000
_DONE = {
    "revoke": "Revoked",
    "confirm": "Confirmed",
    "pin": "Pinned",
    "move": "Moved",
    "erase": "Erased for good:",
}


@router.post("")
def act_on_ticked(
    visit: Visitor,
    filters: Annotated[Filters, Query()],
    action: Action,
    selected: Ticked = (),
    every: Flag = False,
    reason: Text = "",
) -> Response:
    """What is not all on the screen, needs a project or cannot be undone is listed first."""
    if every:
        records = visit.browser.find_records(filters.criteria(), MOST_AT_ONCE)
    elif selected and action in ("move", "erase"):
        found = [one.record for one in visit.browser.mentions(selected).values() if one.record]
        records = Window(found, 0, len(found))
    else:
        return _act(visit, action, list(selected), "", reason)
    return visit.page("bulk.html", action=action, records=records, reason=reason)


@router.post("/listed")
def act_on_listed(
    visit: Visitor, action: Action, project: Text = "", reason: Text = ""
) -> Response:
    project = project.strip() and as_known(project, visit.labels["project"])
    return _act(visit, action, list(visit.screen.revisions), project, reason)


def _act(visit: Visit, action: str, ids: list[str], project: str, reason: str) -> Response:
    if len(ids) > MOST_AT_ONCE:
        raise InvalidInput(f"At most {MOST_AT_ONCE:,} records can be changed at once.")
    reason, warnings = reason.strip(), set[str]()
    destination = [_destination(visit, project)] if action == "move" else []

    def change(form: Submission, id: str) -> None:
        match action:
            case "revoke":
                form.meant_to_end.add(id)
                form.memory.revoke(id, reason=reason)
            case "confirm":
                form.memory.confirm(id, reason=reason)
            case "pin":
                form.memory.edit(id, pinned=True, reason=reason or "pinned by a person")
            case "move":
                form.editor.move(form.memory.get(id), project or None, reason)
            case "erase":
                warnings.update(form.store.erase(user=visit.chosen_user, record=id).warnings)

    def work(form: Submission) -> Done:
        form.expect(ids)
        done = form.each(ids, lambda id: change(form, id), _DONE[action], "record")
        text = " ".join([done.text, *([] if done.is_problem else destination), *warnings])
        return Done(text, is_problem=done.is_problem or bool(warnings))

    return submit(visit, f"{action} in bulk", work, "/memory")


def _destination(visit: Visit, project: str) -> str:
    if not project:
        return "Now for all projects."
    return f"Now in the {'' if project in visit.labels['project'] else 'new '}project “{project}”."
