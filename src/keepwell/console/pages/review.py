"""The review queue and the conflicts. Each round of decisions is one run, so it can be undone."""

from collections.abc import Callable, Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Response

from keepwell.console.forms import Text, page_of
from keepwell.console.sessions import Notice
from keepwell.console.visit import Visit, Visitor
from keepwell.console.wording import counted
from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound, PolicyError
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Record
from keepwell.memory import Memory

router = APIRouter(prefix="/review")
Selected = Annotated[Sequence[str], Form()]


@router.get("")
def queue(visit: Visitor, page: int = 1) -> Response:
    # Proposals come before what was merely observed.
    waiting = page_of(sorted(visit.waiting, key=lambda one: one.stage is Stage.OBSERVED), page)
    cases = [
        (record, visit.memory.would_replace(record.id), _why_waiting(visit, record))
        for record in waiting.items
    ]
    return visit.page("review.html", page=waiting, cases=cases)


@router.post("")
def decide(visit: Visitor, decision: Text, selected: Selected = (), reason: Text = "") -> Response:
    verdict, cases = _chosen(decision, selected, ("approve", "reject"))

    def settle(run: Memory, id: str) -> None:
        (run.approve if verdict == "approve" else run.reject)(id, reason=reason.strip())

    done = "Approved" if verdict == "approve" else "Rejected"
    return visit.done(_settle_all(visit, cases, settle, done, "record"), "/review")


@router.get("/conflicts")
def conflicts(visit: Visitor, page: int = 1) -> Response:
    flagged = page_of(visit.conflicted, page)
    cases: dict[str, list[Record]] = {}
    for record in flagged.items:
        for sides in [[record, rival] for rival in _rivals(visit, record)] or [[record]]:
            sides.sort(key=lambda side: (side.valid_from, side.id))
            cases[" ".join(side.id for side in sides)] = sides
    return visit.page("conflicts.html", page=flagged, cases=cases)


@router.post("/conflicts")
def resolve(visit: Visitor, decision: Text, selected: Selected = (), reason: Text = "") -> Response:
    verdict, cases = _chosen(decision, selected, ("older", "newer", "both"))

    def settle(run: Memory, case: str) -> None:
        ids = case.split(" ")  # The older first.
        kept = {"older": ids[:1], "newer": ids[-1:], "both": ids}[verdict]
        # Since the page was drawn, the side to keep may have ended. Then the other has to stay.
        if not all(run.get(id).holds for id in kept):
            raise InvalidInput("The record to keep is no longer in force.")
        for id in ids:
            if id not in kept and run.get(id).holds:
                run.revoke(id, reason=reason.strip() or "a person kept the record it contradicted")
        for id in kept:
            run.confirm(id, reason=reason.strip() or "kept when a conflict was settled")

    return visit.done(_settle_all(visit, cases, settle, "Settled", "conflict"), "/review/conflicts")


def _chosen(
    decision: str, selected: Sequence[str], verdicts: Sequence[str]
) -> tuple[str, Sequence[str]]:
    """A case's own button sends `verdict:case`. One for all that is selected sends the verdict."""
    verdict, _, case = decision.partition(":")
    if verdict not in verdicts:
        raise InvalidInput(f"The decision has to be one of: {', '.join(verdicts)}.")
    return verdict, [case] if case else selected


def _settle_all(
    visit: Visit, cases: Sequence[str], settle: Callable[[Memory, str], None], done: str, noun: str
) -> Notice:
    """A case that fails holds up no other."""
    if not cases:
        return Notice(f"Nothing is selected. Tick a {noun} first.", is_problem=True)
    problems = []
    with visit.memory.run("review") as run:
        for case in cases:
            try:
                settle(run, case)
            except (AccessDenied, InvalidInput, NotFound, PolicyError) as error:
                problems.append(str(error))
    settled = len(cases) - len(problems)
    text = f"{done} {counted(settled, noun)}." if settled else "Nothing was changed."
    if problems:
        text += f" {len(problems)} failed: {problems[0]}" if settled else f" {problems[0]}"
    return Notice(text, is_problem=bool(problems), run_id=run.id if settled else None)


def _why_waiting(visit: Visit, record: Record) -> str:
    return next((one.reason for one in visit.memory.history(record.id) if one.reason), "")


def _rivals(visit: Visit, record: Record) -> list[Record]:
    links = visit.memory.links(record.id)
    return [link.other for link in links if link.kind == "contradicts" and link.other.holds]
