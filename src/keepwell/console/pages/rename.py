"""Renaming something in every agent's memory: search, preview, apply."""

from fastapi import APIRouter, Response

from keepwell.console.filters import in_order
from keepwell.console.forms import Text, page_of
from keepwell.console.rendering import status_of
from keepwell.console.sessions import Notice
from keepwell.console.visit import Visitor
from keepwell.console.wording import counted
from keepwell.domain.errors import InvalidInput, PolicyError

router = APIRouter(prefix="/rename")


@router.get("")
def preview(visit: Visitor, old: str = "", new: str = "", page: int = 1) -> Response:
    old, new = old.strip(), new.strip()
    try:
        mentions = in_order(visit.memory.search(old)) if old else []
        plan = visit.memory.correct(old, new) if old and new else None
    except (InvalidInput, PolicyError) as error:
        problem, status = Notice(str(error), is_problem=True), status_of(error)
        return visit.page(
            "rename.html", status=status, notice=problem, old=old, new=new, plan=None, found=None
        )
    return visit.page(
        "rename.html",
        old=old,
        new=new,
        plan=plan,
        found=page_of(plan.changes, page) if plan else page_of(mentions, page) if old else None,
        mentions={mention.id: mention for mention in mentions},
    )


@router.post("")
def apply(visit: Visitor, old: Text, new: Text) -> Response:
    made = visit.memory.correct(old, new, apply=True)
    text = f"Renamed in {counted(len(made.changes), 'place')}."
    if made.skipped:
        text += f" {len(made.skipped)} left alone: {made.skipped[0].reason}"
    notice = Notice(text, is_problem=bool(made.skipped))
    if made.run_id is None:
        return visit.done(notice, "/rename", old=old, new=new)
    return visit.done(notice, f"/runs/{made.run_id}")
