"""Signing in with a key or a one-time link, signing out, and choosing whose memory to see."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from keepwell.console.forms import Text, page_of
from keepwell.console.rendering import address, own_address, render
from keepwell.console.sessions import BrowserSession, sessions_of
from keepwell.console.visit import Redirect, Visitor
from keepwell.domain.access import Right
from keepwell.domain.errors import AccessDenied

router = APIRouter()


@router.get("/sign-in")
def ask_for_key(request: Request, next: str = "", ended: bool = False) -> Response:
    problem = "Your key has expired or been revoked, or was erased with your data."
    return _form(request, next, problem if ended else None)


@router.post("/sign-in")
def sign_in(request: Request, api_key: Text = "", next: Text = "") -> Response:
    try:
        who = sessions_of(request).store_for(api_key.strip()).whoami()
    except AccessDenied as refusal:
        return _form(request, next, str(refusal), HTTPStatus.FORBIDDEN)
    if Right.READ not in who.rights:
        problem = f"The role {who.role!r} may not read memory. Sign in with another key."
        return _form(request, next, problem, HTTPStatus.FORBIDDEN)
    where = own_address(request, next) or address(request, "/")
    return _go(request, where, BrowserSession(api_key.strip()))


@router.get("/enter")
def enter(request: Request, ticket: str = "") -> Response:
    sessions, home = sessions_of(request), address(request, "/")
    if given := sessions.redeem(ticket):
        return _go(request, home, given)
    if (held := sessions.session_of(request)) and held.api_key:
        raise Redirect(home)
    problem = "This link has been used, or is too old. Run keepwell ui again for a new one."
    return _form(request, "", problem, HTTPStatus.FORBIDDEN)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    return _go(request, address(request, "/sign-in"), BrowserSession())


@router.get("/users")
def choose_user(visit: Visitor, q: str = "", page: int = 1) -> Response:
    if visit.is_own_view:
        raise Redirect(visit.url("/"))
    try:
        users = page_of([u for u in visit.store.users() if q.casefold() in u.casefold()], page)
    except AccessDenied:  # This key can open a user by name, but not list them.
        users = None
    return visit.page("users.html", users=users, q=q)


def _form(request: Request, next: str, problem: str | None, status: int = 200) -> Response:
    sessions = sessions_of(request)
    held = sessions.session_of(request)
    given = held or BrowserSession()
    values = {"visit": None, "form_token": given.form_token, "next": next, "problem": problem}
    response = render(request, "sign_in.html", status=status, **values)
    if held is None:
        sessions.start_session(request, response, given)
    return response


def _go(request: Request, where: str, given: BrowserSession) -> Response:
    response = RedirectResponse(where, HTTPStatus.SEE_OTHER)
    sessions_of(request).start_session(request, response, given)
    return response
