"""A person's hold on their data: export it, pause capture, erase it."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from keepwell.console.forms import Flag, Text
from keepwell.console.rendering import render
from keepwell.console.sessions import Notice
from keepwell.console.submission import Done, Submission, submit
from keepwell.console.visit import Visit, Visitor
from keepwell.console.wording import counted
from keepwell.domain.access import Right
from keepwell.domain.errors import AccessDenied, NotFound
from keepwell.domain.governance import Erasure

router = APIRouter(prefix="/data")
_CHUNK_BYTES = 1 << 16


@router.get("")
def show(visit: Visitor) -> Response:
    return visit.page("data.html", user=visit.chosen_user)


@router.get("/export")
def export(visit: Visitor) -> Response:
    if not visit.may(Right.ERASE):
        raise AccessDenied("A download requires a key of the role app or admin.")
    _check_name(visit)
    # It is written whole first, so that a failure is a message and not half a file.
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        visit.browser.export(file)
        stack.pop_all()
    return StreamingResponse(
        _chunks(file),
        media_type="application/jsonl",
        headers={"Content-Disposition": 'attachment; filename="keepwell-memory.jsonl"'},
    )


@router.post("/capture")
def pause(visit: Visitor, paused: Flag) -> Response:
    if paused:
        _check_name(visit)

    def work(form: Submission) -> Done:
        form.memory.pause_capture(paused)
        return Done("Capture is paused." if paused else "Capture is on again.")

    return submit(visit, "pause", work, "/data")


@router.post("/erase")
def erase(visit: Visitor, name: Text = "") -> Response:
    user = visit.chosen_user
    if name.strip() != user.strip():
        problem = Notice("That is not the user’s name, so nothing was erased.", is_problem=True)
        return visit.go(problem, visit.url("/data"))
    if visit.is_own_view:  # Their keys go with the rest, so there is no next page for them.
        text = _erased(visit.store.erase(user=user))
        return render(visit.request, "erased.html", visit=None, text=text)

    def work(form: Submission) -> Done:
        if not form.browser.standing().has_memory:
            raise _unknown(visit)
        erasure = form.store.erase(user=user)
        return Done(_erased(erasure), is_problem=bool(erasure.warnings))

    return submit(visit, "erasure", work, "/data")


def _check_name(visit: Visit) -> None:
    if visit.is_name_typed and not visit.browser.standing().has_memory:
        raise _unknown(visit)


def _unknown(visit: Visit) -> NotFound:
    return NotFound(
        f"Nothing is stored under the name “{visit.user}”, so nothing was done."
        " Letter case and spaces count."
    )


def _erased(erasure: Erasure) -> str:
    text = (
        f"{counted(erasure.records, 'record')}, {counted(erasure.blocks, 'block')} and"
        f" {counted(erasure.turns, 'turn')} in {counted(erasure.sessions, 'conversation')}"
        " are gone for good."
    )
    return " ".join([text, *erasure.warnings])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
