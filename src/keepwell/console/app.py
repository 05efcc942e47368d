"""Putting the console on an application, with its headers and its error pages."""

import os
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from keepwell.console.csrf import refuse_forged_forms
from keepwell.console.differences import differences
from keepwell.console.pages import (
    account,
    activity,
    audit,
    blocks,
    bulk,
    context,
    conversations,
    home,
    new_record,
    records,
    rename,
    review,
    runs,
    search,
    sign_in,
)
from keepwell.console.rendering import PREFIX, address, render, status_of
from keepwell.console.sessions import SessionManager
from keepwell.console.submission import Outdated
from keepwell.console.visit import Redirect, Visit
from keepwell.domain.errors import InvalidInput, KeepwellError
from keepwell.store import Store

_PAGES = (
    sign_in,
    home,
    search,
    bulk,
    conversations,
    new_record,
    records,
    blocks,
    review,
    rename,
    context,
    runs,
    audit,
    activity,
    account,
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MIN_SECRET_CHARS = 32


def mount(app: FastAPI, store: Store) -> None:
    """Serve the console under `/console`, and send `/` there.

    Visitors act under their own keys. `store` lends them its connections, never its rights.
    """
    console = FastAPI(
        openapi_url=None,
        dependencies=[Depends(refuse_forged_forms)],
        # FastAPI's own spans hold addresses, and ours hold user names and search words.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    console.state.sessions = app.state.console_gate = SessionManager(store, _secret(store))
    for page in _PAGES:
        console.include_router(page.router)
    console.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    console.middleware("http")(_add_headers)
    for failure in (Redirect, KeepwellError, HTTPException, RequestValidationError, Exception):
        console.add_exception_handler(failure, _explain)
    console.exception_handler(Outdated)(_show_differences)

    def to_console(request: Request) -> Response:
        return RedirectResponse(f"{request.scope.get('root_path', '')}{PREFIX}/")

    app.add_route("/", to_console, include_in_schema=False)
    app.add_route(PREFIX, to_console, include_in_schema=False)
    app.mount(PREFIX, console)


def one_time_link(app: FastAPI, api_key: str, user: str) -> str:
    """A path on `app` that signs one browser in with `api_key`, at the memory of `user`."""
    return f"{PREFIX}/enter?ticket={app.state.console_gate.issue_ticket(api_key, user)}"


def _secret(store: Store) -> bytes:
    given = os.environ.get("KEEPWELL_CONSOLE_SECRET")
    if not given:
        return store.derive_secret("console")
    if len(given) < _MIN_SECRET_CHARS:
        raise InvalidInput(
            f"KEEPWELL_CONSOLE_SECRET needs {_MIN_SECRET_CHARS} characters or more."
            " Make one with: openssl rand -hex 32"
        )
    return given.encode()


async def _add_headers(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    is_static = request.url.path.startswith(address(request, "/static/"))
    response = await call_next(request)
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if is_static else "no-store"
    return response


def _show_differences(request: Request, outdated: Outdated) -> Response:
    visit: Visit = request.state.visit
    return visit.page("outdated.html", again=outdated.address, **differences(visit, outdated))


def _explain(request: Request, failure: Exception) -> Response:
    match failure:
        case Redirect():
            return RedirectResponse(failure.address, HTTPStatus.SEE_OTHER)
        case KeepwellError():
            status, message = status_of(failure), str(failure)
        case HTTPException(status_code=404 | 405):
            status, message = failure.status_code, "There is no page at this address."
        case HTTPException():
            status, message = failure.status_code, failure.detail
        case RequestValidationError():
            problem = failure.errors()[0]
            status, message = 400, f"{problem['loc'][-1]}: {problem['msg']}. Go back and fix it."
        case _:  # The server raises it again after this, so it reaches the log.
            status, message = 500, "The console failed. The server's log has the cause."
    visit = getattr(request.state, "visit", None)
    page = render(request, "error.html", status=status, visit=visit, message=message)
    page.headers.update(_HEADERS)  # A failure of the last kind is answered outside the middleware.
    return page
