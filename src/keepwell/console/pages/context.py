"""What would this agent see? The context itself, with its budget and its reasons."""

from fastapi import APIRouter, Response

from keepwell.console.forms import filled_in, labels_in_use
from keepwell.console.rendering import status_of
from keepwell.console.sessions import Notice
from keepwell.console.visit import Visitor
from keepwell.domain.errors import InvalidInput, NotFound, ScopeError
from keepwell.domain.record import Record
from keepwell.memory import Memory

router = APIRouter()


@router.get("/context")
def show(visit: Visitor, prompt: str = "", budget: int = 2000) -> Response:
    labels = filled_in(visit.request.query_params)
    known = labels_in_use(visit.memory.scopes())
    form = {"prompt": prompt, "budget": budget, "labels": labels, "known": known}
    try:
        memory = visit.store.scope(user=visit.chosen_user, **labels)
        context = memory.context(prompt, budget=budget, trace=False)
    except (InvalidInput, ScopeError) as error:
        problem = Notice(str(error), is_problem=True)
        status = status_of(error)
        return visit.page("context.html", status=status, notice=problem, context=None, form=form)
    left_out = [(item, _record(memory, item.id)) for item in context.left_out]
    return visit.page("context.html", context=context, left_out=left_out, form=form)


def _record(memory: Memory, id: str) -> Record | None:
    try:
        return memory.get(id)
    except NotFound:  # It is a turn.
        return None
