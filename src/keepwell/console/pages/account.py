"""A person's hold on their data: export it, pause capture, erase it."""

import json
from typing import Annotated

from fastapi import APIRouter, Form, Response

from keepwell.console.forms import Text
from keepwell.console.rendering import render
from keepwell.console.sessions import Notice
from keepwell.console.visit import Visitor

router = APIRouter(prefix="/data")


@router.get("")
def show(visit: Visitor) -> Response:
    return visit.page("data.html", user=visit.chosen_user)


@router.get("/export")
def export(visit: Visitor) -> Response:
    return Response(
        json.dumps(visit.memory.export(), indent=2, ensure_ascii=False),
        media_type="application/json",
        headers={"Content-Disposition": 'attachment; filename="keepwell-memory.json"'},
    )


@router.post("/capture")
def pause(visit: Visitor, paused: Annotated[bool, Form()]) -> Response:
    visit.memory.pause_capture(paused)
    return visit.done("Capture is paused." if paused else "Capture is on again.", "/data")


@router.post("/erase")
def erase(visit: Visitor, name: Text = "") -> Response:
    if name.strip() != visit.chosen_user.strip():
        problem = Notice("That is not the user’s name, so nothing was erased.", is_problem=True)
        return visit.done(problem, "/data")
    erasure = visit.store.erase(user=visit.chosen_user)
    if visit.is_own_view:  # Their keys went with the rest, so they are signed out.
        return render(visit.request, "erased.html", visit=None, erasure=erasure)
    return visit.page("erased.html", erasure=erasure)
