"""Adding a record: typed, or selected in a conversation."""

from typing import Any

from fastapi import APIRouter, Response

from keepwell.console.forms import Flag, Text, filled_in
from keepwell.console.highlighting import span_of
from keepwell.console.submission import Done, Submission, submit
from keepwell.console.visit import Visit, Visitor, refusal
from keepwell.domain.errors import InvalidInput, PolicyError, ScopeError
from keepwell.domain.record import Outcome
from keepwell.writing.claim import statement

router = APIRouter(prefix="/records/new")

_ADDED = {
    Outcome.DUPLICATE: "That was already remembered.",
    Outcome.CONFLICTED: "Remembered, but it may contradict another record.",
    Outcome.PENDING: "It is waiting for review.",
}


@router.get("")
def ask(visit: Visitor, turn: str = "") -> Response:
    draft = {"text": "", "kind": "fact", "pinned": False, "turn": turn}
    if turn:
        said = visit.browser.turn(turn)
        draft |= {"text": said.text, "project": said.scope.get("project", "")}
    return visit.page("new_record.html", draft=draft)


@router.post("")
def add(
    visit: Visitor,
    text: Text = "",
    kind: Text = "fact",
    project: Text = "",
    agent: Text = "",
    turn: Text = "",
    pinned: Flag = False,
    stay: Flag = False,
) -> Response:
    labels = filled_in({"project": project, "agent": agent}, visit.labels)

    def work(form: Submission) -> Done:
        memory = form.store.scope(user=visit.chosen_user, **labels)
        said = form.browser.turn(turn) if turn else None
        sources = [said.source(span_of(statement(text), said.text))] if said else None
        receipt = memory.remember(text, kind=kind, pinned=pinned, sources=sources)
        address = None if stay else visit.url(f"/records/{receipt.record.id}")
        return Done(_ADDED.get(receipt.outcome) or _remembered(visit, labels), address)

    try:
        return submit(visit, "new memory", work, "/")
    except (InvalidInput, PolicyError, ScopeError) as error:
        draft: dict[str, Any] = {"text": text, "kind": kind, "pinned": pinned, "turn": turn}
        return visit.page("new_record.html", draft=draft | labels, **refusal(error))


def _remembered(visit: Visit, labels: dict[str, str]) -> str:
    places = [
        f"the {'' if value in visit.labels[name] else 'new '}{name} “{value}”"
        for name, value in labels.items()
    ]
    return f"Remembered for {' and '.join(places) or 'all projects'}."
