"""Signing in with a key or a one-time link, signing out, and choosing whose memory to see."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from keepwell.console.forms import Text, page_of
from keepwell.console.passes import Pass, gate_of
from keepwell.console.rendering import address, render
from keepwell.console.visit import Detour, Visitor
from keepwell.domain.access import Right
from keepwell.domain.errors import AccessDenied

router = APIRouter()


@router.get("/sign-in")
def ask_for_key(request: Request, next: str = "", ended: bool = False) -> Response:
    problem = "Your key has expired or been revoked. Sign in with another." if ended else None
    return _form(request, next, problem)


@router.post("/sign-in")
def sign_in(request: Request, api_key: Text = "", next: Text = "") -> Response:
    try:
        who = gate_of(request).store_for(api_key.strip()).whoami()
    except AccessDenied as refusal:
        return _form(request, next, str(refusal), HTTPStatus.FORBIDDEN)
    if Right.READ not in who.rights:
        problem = f"The role {who.role!r} may not read memory. Sign in with another key."
        return _form(request, next, problem, HTTPStatus.FORBIDDEN)
    home = address(request, "/")
    return _go(request, next if next.startswith(home) else home, Pass(api_key.strip()))


@router.get("/enter")
def enter(request: Request, ticket: str = "") -> Response:
    gate, home = gate_of(request), address(request, "/")
    if given := gate.redeem(ticket):
        return _go(request, home, given)
    if (held := gate.pass_of(request)) and held.api_key:
        raise Detour(home)
    problem = "This link has been used, or is too old. Run keepwell ui again for a new one."
    return _form(request, "", problem, HTTPStatus.FORBIDDEN)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    return _go(request, address(request, "/sign-in"), Pass())


@router.get("/users")
def choose_user(visit: Visitor, q: str = "", page: int = 1) -> Response:
    if visit.is_own_view:
        raise Detour(visit.url("/"))
    try:
        users = page_of([u for u in visit.store.users() if q.casefold() in u.casefold()], page)
    except AccessDenied:  # This key can open a user by name, but not list them.
        users = None
    return visit.page("users.html", users=users, q=q)


def _form(request: Request, next: str, problem: str | None, status: int = 200) -> Response:
    gate = gate_of(request)
    held = gate.pass_of(request)
    given = held or Pass()
    values = {"visit": None, "form_token": given.form_token, "next": next, "problem": problem}
    response = render(request, "sign_in.html", status=status, **values)
    if held is None:
        gate.give_pass(request, response, given)
    return response


def _go(request: Request, where: str, given: Pass) -> Response:
    response = RedirectResponse(where, HTTPStatus.SEE_OTHER)
    gate_of(request).give_pass(request, response, given)
    return response
