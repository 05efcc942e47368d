"""The review queue and the conflicts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastapi import APIRouter, Response

from keepwell.console import forms
from keepwell.console.forms import Text, Ticked
from keepwell.console.submission import Done, Submission, submit
from keepwell.console.visit import Visit, Visitor
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Record

router = APIRouter(prefix="/review")


class Case(NamedTuple):
    record: Record
    would_end: list[Record]
    why_waiting: str


def cases_of(visit: Visit, waiting: Iterable[Record]) -> list[Case]:
    def why(record: Record) -> str:
        return next((one.reason for one in visit.memory.history(record.id) if one.reason), "")

    return [Case(record, visit.memory.would_replace(record.id), why(record)) for record in waiting]


@router.get("")
def queue(visit: Visitor, page: int = 1) -> Response:
    waiting = visit.browser.waiting(page, forms.PAGE_SIZE)
    return visit.page("review.html", window=waiting, cases=cases_of(visit, waiting.items))


@router.post("")
def decide(visit: Visitor, decision: Text, selected: Ticked = (), reason: Text = "") -> Response:
    verdict, ids = _chosen(decision, selected, ("approve", "reject"))

    def work(form: Submission) -> Done:
        form.expect(ids)
        settle = form.memory.approve if verdict == "approve" else form.memory.reject
        done = "Approved" if verdict == "approve" else "Rejected"
        return form.each(ids, lambda id: settle(id, reason=reason.strip()), done, "record")

    return submit(visit, "review", work, "/review")


@router.get("/conflicts")
def conflicts(visit: Visitor, page: int = 1) -> Response:
    flagged = visit.browser.conflicts(page, forms.PAGE_SIZE)
    cases = {" ".join(side.id for side in sides): sides for sides in flagged.items}
    return visit.page("conflicts.html", window=flagged, cases=cases)


@router.post("/conflicts")
def resolve(visit: Visitor, decision: Text, selected: Ticked = (), reason: Text = "") -> Response:
    verdict, cases = _chosen(decision, selected, ("older", "newer", "both"))

    def settle(form: Submission, case: str) -> None:
        ids, memory = case.split(" "), form.memory  # The older first.
        kept = {"older": ids[:1], "newer": ids[-1:], "both": ids}[verdict]
        # An earlier case may have ended the side to keep. Then the other has to stay.
        if not all(memory.get(id).holds for id in kept):
            raise InvalidInput("The record to keep is no longer in force.")
        for id in ids:
            if id not in kept and memory.get(id).holds:
                memory.revoke(id, reason=reason.strip() or "a person kept what it contradicted")
        for id in kept:
            memory.confirm(id, reason=reason.strip() or "kept when a conflict was settled")

    def work(form: Submission) -> Done:
        form.expect(" ".join(cases).split())
        return form.each(cases, lambda case: settle(form, case), "Settled", "conflict")

    return submit(visit, "review", work, "/review/conflicts")


def _chosen(
    decision: str, selected: Sequence[str], verdicts: Sequence[str]
) -> tuple[str, Sequence[str]]:
    """A case's own button sends `verdict:case`. One for all that is selected sends the verdict."""
    verdict, _, case = decision.partition(":")
    if verdict not in verdicts:
        raise InvalidInput(f"The decision has to be one of: {', '.join(verdicts)}.")
    return verdict, [case] if case else selected
