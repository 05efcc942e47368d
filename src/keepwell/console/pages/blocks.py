"""A block's page: its text, its history and editing it."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from keepwell.console.forms import Text
from keepwell.console.rendering import status_of
from keepwell.console.sessions import Notice
from keepwell.console.visit import Visit, Visitor
from keepwell.domain.errors import InvalidInput, PolicyError

router = APIRouter(prefix="/blocks/{id}")


@router.get("")
def show(visit: Visitor, id: str) -> Response:
    return _page(visit, id)


@router.post("")
def rewrite(
    visit: Visitor, id: str, revision: Annotated[int, Form()], value: Text = ""
) -> Response:
    try:
        block = visit.memory.blocks.rewrite(id, value, revision=revision)
    except (InvalidInput, PolicyError) as error:
        return _page(visit, id, value, Notice(str(error), is_problem=True), status_of(error))
    return visit.done("Saved.", f"/blocks/{block.id}")


def _page(
    visit: Visit, id: str, draft: str | None = None, notice: Notice | None = None, status: int = 200
) -> Response:
    block, history = visit.memory.blocks.get(id), visit.memory.blocks.history(id)
    return visit.page(
        "block.html", status=status, notice=notice, block=block, history=history, draft=draft
    )
