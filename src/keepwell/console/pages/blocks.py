"""A block's page: its text, its history and editing it."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from keepwell.console.differences import differences
from keepwell.console.forms import Text
from keepwell.console.submission import Done, Outdated, Submission, submit
from keepwell.console.visit import Visit, Visitor, refusal
from keepwell.domain.errors import InvalidInput, PolicyError

router = APIRouter(prefix="/blocks/{id}")


@router.get("")
def show(visit: Visitor, id: str) -> Response:
    return _page(visit, id)


@router.post("")
def rewrite(
    visit: Visitor, id: str, revision: Annotated[int, Form()], value: Text = ""
) -> Response:
    block = visit.memory.blocks.get(id)

    def work(form: Submission) -> Done:
        form.expect([block.id], **{block.id: revision})
        form.memory.blocks.rewrite(block.id, value, revision=revision)
        return Done("Saved.")

    try:
        return submit(visit, "block edit", work, f"/blocks/{block.id}")
    except Outdated as outdated:
        return _page(visit, id, value, **differences(visit, outdated))
    except (InvalidInput, PolicyError) as error:
        return _page(visit, id, value, **refusal(error))


def _page(visit: Visit, id: str, draft: str | None = None, **values: Any) -> Response:
    block, history = visit.memory.blocks.get(id), visit.memory.blocks.history(id)
    return visit.page("block.html", block=block, history=history, draft=draft, **values)
