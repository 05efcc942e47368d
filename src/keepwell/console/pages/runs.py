"""Runs, their receipts, and undoing them."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from keepwell.console import forms
from keepwell.console.submission import Done, Submission, submit
from keepwell.console.visit import Visit, Visitor
from keepwell.console.wording import counted, run_name, undone_id
from keepwell.domain.block import BlockRevision
from keepwell.domain.record import Revision
from keepwell.domain.run import RunInfo

router = APIRouter(prefix="/runs")


@router.get("")
def latest(visit: Visitor, page: Annotated[int, Query(le=10_000)] = 1) -> Response:
    runs = forms.page_of(visit.memory.runs(limit=max(page, 1) * forms.PAGE_SIZE + 1), page)
    return visit.page("runs.html", runs=runs, names=_names(visit, runs.items))


@router.get("/{id}")
def receipt(visit: Visitor, id: str, page: int = 1) -> Response:
    found = visit.memory.run_receipt(id)
    every: list[BlockRevision | Revision] = [*found.block_writes, *found.writes]
    run, changes = found.run, forms.page_of(every, page)
    ids = [one.record_id if isinstance(one, Revision) else one.block_id for one in changes.items]
    return visit.page(
        "run.html",
        run=run,
        name=_names(visit, [run])[run.id],
        undone=undone_id(run),
        changes=changes,
        subjects=visit.browser.mentions([*ids, *(one.id for one in run.left_alone)]),
    )


@router.post("/{id}/undo")
def undo(visit: Visitor, id: str) -> Response:
    def work(form: Submission) -> Done:
        report = form.memory.undo(id)
        text = f"{counted(len(report.reversed), 'change')} reversed"
        if not report.skipped:
            return Done(f"Undone: {text}.", run_id=report.run_id)
        if not report.reversed:
            text = f"Nothing was undone: {report.skipped[0].reason}."
            return Done(text, visit.url(f"/runs/{id}"), is_problem=True)
        text = f"Partly undone: {text}, and {len(report.skipped)} left alone."
        return Done(text, visit.url(f"/runs/{id}"), is_problem=True, run_id=report.run_id)

    return submit(visit, "undo", work, f"/runs/{id}")


def _names(visit: Visit, runs: Sequence[RunInfo]) -> dict[str, str]:
    undone = visit.browser.runs([id for run in runs if (id := undone_id(run))])
    return {run.id: run_name(run, undone) for run in runs}
