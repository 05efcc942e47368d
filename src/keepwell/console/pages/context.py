"""What would this agent see? The context itself, with a reason for each line and each omission."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response

from keepwell.console.forms import Text, filled_in
from keepwell.console.visit import Visit, Visitor, refusal
from keepwell.domain.errors import InvalidInput, ScopeError
from keepwell.domain.hit import SectionName
from keepwell.handles.browsing import Browser

router = APIRouter(prefix="/context")

_MOST_LEFT_OUT = 200
_WHY = {
    SectionName.PINS: "It is pinned, so it is in every context.",
    SectionName.BLOCKS: "The block is attached, so it is in every context.",
    SectionName.INSTRUCTIONS: "A standing instruction is given whatever the prompt.",
    SectionName.TASK: "It belongs to this task or session.",
    SectionName.HANDOFF: "A conversation opens with the latest work in its project.",
    SectionName.RELEVANT_INSTRUCTIONS: "Not all instructions fit, but this bears on the prompt.",
    SectionName.WORK: "The prompt asks about earlier work.",
    SectionName.RECORDS: "The record bears on the prompt.",
    SectionName.TURNS: "The turn bears on the prompt.",
}


async def _fields(request: Request) -> Mapping[str, object]:
    return await request.form()


@router.get("")
def show(visit: Visitor, prompt: str = "", budget: int = 2000) -> Response:
    return _page(visit, prompt, budget, visit.request.query_params)


@router.post("")
def show_for_any_prompt(
    visit: Visitor,
    fields: Annotated[Mapping[str, object], Depends(_fields)],
    prompt: Text = "",
    budget: Annotated[int, Form()] = 2000,
) -> Response:
    """A long prompt does not fit in an address. This changes nothing."""
    return _page(visit, prompt, budget, fields)


def _page(visit: Visit, prompt: str, budget: int, fields: Mapping[str, object]) -> Response:
    labels = filled_in(fields, visit.labels)
    values: dict[str, Any] = {"prompt": prompt, "budget": budget, "labels": labels, "why": _WHY}
    try:
        browser = Browser.of(visit.store.scope(user=visit.chosen_user, **labels))
        values["found"] = browser.explain(prompt, budget, _MOST_LEFT_OUT)
    except (InvalidInput, ScopeError) as error:
        values |= {"found": None, **refusal(error)}
    return visit.page("context.html", **values)
