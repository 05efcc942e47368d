"""Renaming something in every agent's memory: preview, leave out, apply."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from keepwell.admin.mentions import rewritten
from keepwell.console.forms import Flag, Text, Ticked, as_known
from keepwell.console.sessions import Notice
from keepwell.console.submission import Done, Outdated, Submission, rehearse, submit
from keepwell.console.visit import Redirect, Visit, Visitor, refusal
from keepwell.console.wording import counted
from keepwell.domain.access import Right
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.governance import Change, Correction
from keepwell.handles.browsing import Browser

router = APIRouter(prefix="/rename")
MOST_ROWS = 200
_MOST_SKIPPED = 30
_ID_CHARS = 8


@dataclass(frozen=True, slots=True)
class Renaming:
    """With `merge`, the project that is called `old` is merged into one called `new`."""

    old: str = ""
    new: str = ""
    project: str = ""
    merge: bool = False

    @property
    def stamp(self) -> str:
        return json.dumps(astuple(self))

    def plan(self, browser: Browser) -> Correction:
        old, new = text_argument("The old name", self.old), text_argument("The new name", self.new)
        return browser.rename_plan(old, new, self.project or None)


def _asked(old: str = "", new: str = "", project: str = "", merge: bool = False) -> Renaming:
    return Renaming(old.strip(), new.strip(), project, merge)


def _posted(old: Text = "", new: Text = "", project: Text = "", merge: Flag = False) -> Renaming:
    return _asked(old, new, project, merge)


Posted = Annotated[Renaming, Depends(_posted)]


@router.get("")
def preview(
    visit: Visitor, asked: Annotated[Renaming, Depends(_asked)], unticked: str = ""
) -> Response:
    values: dict[str, Any] = {"asked": asked, "labels": _project_labels(visit, asked), "plan": None}
    values["projects"] = {"": "Any"} | {name: name for name in visit.labels["project"]}
    try:
        values |= _previewed(visit, asked, unticked.split()) if asked.old and asked.new else {}
    except (InvalidInput, PolicyError) as error:
        values |= refusal(error)
    return visit.page("rename.html", **values)


@router.post("/preview")
def ask_for_preview(visit: Visitor, asked: Posted, selected: Ticked = ()) -> Response:
    raise Redirect(_preview_address(visit, asked, selected))


@router.post("")
def apply(visit: Visitor, asked: Posted, previewed: Text = "", selected: Ticked = ()) -> Response:
    again = _preview_address(visit, asked, selected)
    if previewed and previewed != asked.stamp:
        text = "The form changed after the preview, so nothing was renamed. This is the new one."
        return visit.go(Notice(text, is_problem=True), again)
    labels = _project_labels(visit, asked) if asked.merge else None

    def work(form: Submission) -> Done:
        if labels:
            form.editor.lock_project(labels[0])
        form.expect(selected)
        changes = asked.plan(form.browser).changes
        if previewed:
            changes = _as_shown(form, changes[:MOST_ROWS], selected)
        return _rename(visit, form, asked, changes, labels)

    try:
        return submit(visit, "rename", work, "/rename")
    except Outdated as outdated:
        outdated.address = again
        raise


def _preview_address(visit: Visit, asked: Renaming, ticked: Collection[str]) -> str:
    """What was on the screen without a tick stays so. The starts of ids keep the address short."""
    unticked = [id[:_ID_CHARS] for id in visit.screen.revisions if id not in ticked]
    return visit.url("/rename", **asdict(asked), unticked=" ".join(unticked))


def _previewed(visit: Visit, asked: Renaming, unticked: Collection[str]) -> dict[str, Any]:
    plan = asked.plan(visit.browser)
    rows, skipped = plan.changes[:MOST_ROWS], plan.skipped[:_MOST_SKIPPED]
    ticked = [row for row in rows if row.id[:_ID_CHARS] not in unticked]
    labels = _project_labels(visit, asked) if asked.merge else None

    def work(form: Submission) -> Done:
        if labels:
            form.editor.lock_project(labels[0])
        return _rename(visit, form, asked, ticked, labels)

    receipt = rehearse(visit, work) if visit.may(Right.APPROVE) else None
    renamed = {row.id for row in rows}
    effects = [
        write
        for write in (receipt.writes if receipt else ())
        if write.record_id not in renamed
        or (write.before and write.before["status"] != write.after["status"])
    ]
    shown = [*renamed, *(one.record_id for one in effects), *(one.id for one in skipped)]
    return {
        "plan": plan,
        "rows": rows,
        "ticked": ticked,
        "skipped": skipped,
        "effects": effects,
        "total": receipt.run.changes if receipt else len(ticked),
        "subjects": visit.browser.mentions(shown),
    }


def _as_shown(form: Submission, rows: Sequence[Change], ticked: Collection[str]) -> list[Change]:
    if unseen := [row.id for row in rows if row.id not in form.screen.revisions]:
        raise Outdated(unseen=unseen)
    return [row for row in rows if row.id in ticked]


def _rename(
    visit: Visit,
    form: Submission,
    asked: Renaming,
    changes: Sequence[Change],
    labels: tuple[str, str] | None,
) -> Done:
    skipped = form.editor.rename(changes, asked.old, asked.new)
    text = f"Renamed in {counted(len(changes) - len(skipped), 'place')}."
    if labels:
        form.editor.merge_projects(*labels)
        form.is_merge = True
        text += f" The project “{labels[0]}” is now “{labels[1]}”."
    if skipped:
        text += f" {len(skipped)} left alone: {skipped[0].reason}"
    changed = form.is_merge or len(skipped) < len(changes)
    address = visit.url(f"/runs/{form.editor.run_id}") if changed else None
    return Done(text, address, is_problem=bool(skipped))


def _project_labels(visit: Visit, asked: Renaming) -> tuple[str, str] | None:
    """The project that bears the old name, and what it would be called."""
    known = visit.labels["project"]
    for project in [asked.project] if asked.project in known else sorted(known, key=len):
        if asked.old and asked.new and (new := rewritten(project, asked.old, asked.new)) != project:
            return project, as_known(new, known)
    return None
