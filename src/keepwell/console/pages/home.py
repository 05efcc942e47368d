"""The first page: what the agents have learned and done."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from keepwell.console.filters import Filters, scope_menu
from keepwell.console.pages.review import cases_of
from keepwell.console.visit import Redirect, Visit, Visitor

router = APIRouter()
_SUGGESTIONS = 5
_NEWLY_KEPT = 8
_CONVERSATIONS = 8
_LAST_PAGE = 100_000


@router.get("/")
def show(visit: Visitor, filters: Annotated[Filters, Query()]) -> Response:
    if filters.given() or "page" in visit.request.query_params:
        raise Redirect(visit.url("/memory", **filters.given(), page=filters.page))
    return visit.page(
        "home.html",
        cases=cases_of(visit, visit.browser.waiting(1, _SUGGESTIONS).items),
        kept=visit.browser.newly_kept(_NEWLY_KEPT),
        **_timeline(visit, "", 1),
    )


@router.get("/journal")
def journal(
    visit: Visitor, scope: str = "", page: Annotated[int, Query(le=_LAST_PAGE)] = 1
) -> Response:
    return visit.page("journal.html", **_timeline(visit, scope, page))


def _timeline(visit: Visit, scope: str, page: int) -> dict[str, Any]:
    known = {name: visit.labels[name] for name in ("project", "agent")}
    return {
        "timeline": visit.browser.timeline(Filters(scope=scope).criteria(), page, _CONVERSATIONS),
        "timeline_size": _CONVERSATIONS,
        "scopes": scope_menu(known, scope),
        "scope": scope,
    }
