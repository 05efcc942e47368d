"""Runs, their receipts, and undoing them."""

from fastapi import APIRouter, Response

from keepwell.console.forms import PAGE_SIZE, page_of
from keepwell.console.visit import Visitor
from keepwell.console.wording import counted

router = APIRouter(prefix="/runs")
_MAX_PAGE = 10_000


@router.get("")
def latest(visit: Visitor, page: int = 1) -> Response:
    one_more = min(max(page, 1), _MAX_PAGE) * PAGE_SIZE + 1
    return visit.page("runs.html", runs=page_of(visit.memory.runs(limit=one_more), page))


@router.get("/{id}")
def receipt(visit: Visitor, id: str, page: int = 1) -> Response:
    found = visit.memory.run_receipt(id)
    changes = page_of([*found.block_writes, *found.writes], page)
    labels = {block.id: block.label for block in visit.memory.blocks.list()}
    return visit.page("run.html", run=found.run, changes=changes, labels=labels)


@router.post("/{id}/undo")
def undo(visit: Visitor, id: str) -> Response:
    report = visit.memory.undo(id)
    summary = f"Undone: {counted(len(report.reversed), 'change')} reversed."
    if not report.skipped:
        return visit.done(summary, f"/runs/{report.run_id}")
    blocks = {block.id for block in visit.memory.blocks.list()}
    return visit.page("undone.html", report=report, summary=summary, blocks=blocks)
