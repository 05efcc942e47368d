"""One search over every layer."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from keepwell.console import forms
from keepwell.console.filters import LAYERS, STATES, Filters, scope_menu
from keepwell.console.visit import Visitor
from keepwell.console.wording import ORIGINS

router = APIRouter()


@router.get("/memory")
def search(visit: Visitor, filters: Annotated[Filters, Query()]) -> Response:
    return visit.page(
        "search.html",
        filters=filters,
        matches=visit.browser.find(filters.criteria(), filters.page, forms.PAGE_SIZE),
        layers=LAYERS,
        states=STATES,
        origins=ORIGINS,
        scopes=scope_menu(visit.labels, filters.scope),
    )
