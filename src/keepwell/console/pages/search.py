"""The first page: one search over every layer, and the conversation around a turn."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from keepwell.console.filters import LAYERS, STATES, Filters, in_order
from keepwell.console.forms import labels_in_use, page_of
from keepwell.console.visit import Visitor
from keepwell.console.wording import ORIGINS

router = APIRouter()
_LATEST_TURNS = 1000
_MAX_AROUND = 100


@router.get("/")
def search(visit: Visitor, filters: Annotated[Filters, Query()]) -> Response:
    found = visit.memory.search(filters.q.strip(), ended=True, turns=_LATEST_TURNS)
    shown = in_order([one for one in found if filters.admits(one)])
    widened = filters.model_copy(update={"status": filters.status or "any"})
    in_any_layer = filters.model_copy(update={"layer": ""})

    has_only_words = filters.given().keys() == {"q"} and filters.q.strip()
    closest = []
    if has_only_words and not found:
        closest = visit.memory.recall(filters.q, limit=5, trace=False)

    turns = [one.turn for one in found if one.turn]
    name, _, value = filters.scope.partition("=")
    labels = [{"agent": turn.agent} for turn in turns if turn.agent] + [{name: value}]
    known = labels_in_use([*visit.memory.scopes(), *labels])
    return visit.page(
        "search.html",
        filters=filters,
        results=page_of(shown, filters.page),
        closest=closest,
        counts=Counter(one.kind for one in found if in_any_layer.admits(one)),
        ended=sum(map(widened.admits, found)) - len(shown),
        turn_limit=_LATEST_TURNS if len(turns) == _LATEST_TURNS else None,
        layers=LAYERS,
        states=STATES,
        origins=ORIGINS,
        kinds=visit.kinds,
        scopes={f"{label}={one}": f"{label} {one}" for label in known for one in known[label]},
    )


@router.get("/turns/{id}")
def turn(visit: Visitor, id: str, around: int = 5) -> Response:
    turns = visit.memory.turn_in_context(id, around=around)
    [focus] = [one for one in turns if one.id == id]
    reach = max(abs(one.position - focus.position) for one in turns)
    wider = min(around * 4, _MAX_AROUND) if around <= reach < _MAX_AROUND else None
    return visit.page("turn.html", turn=focus, turns=turns, wider=wider)
