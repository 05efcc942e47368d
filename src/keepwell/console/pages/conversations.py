"""A conversation, with what was kept from it and what it was given."""

from collections import defaultdict

from fastapi import APIRouter, Response

from keepwell.console.visit import Visitor
from keepwell.domain.record import Record
from keepwell.domain.text import Span

router = APIRouter()
TURNS_A_PAGE = 100


@router.get("/turns/{id}")
def show(visit: Visitor, id: str, page: int | None = None) -> Response:
    transcript = visit.browser.transcript(id, page, TURNS_A_PAGE)
    kept: defaultdict[str | None, dict[str, Record]] = defaultdict(dict)
    quotes: defaultdict[str | None, list[Span]] = defaultdict(list)
    for record in transcript.kept:
        for source in record.sources:
            kept[source.turn_id][record.id] = record
            quotes[source.turn_id] += [source.span] if source.span else []
    return visit.page(
        "conversation.html",
        id=id,
        transcript=transcript,
        kept=kept,
        quotes=quotes,
        size=TURNS_A_PAGE,
    )
