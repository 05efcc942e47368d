"""Who a browser is. All of it lives in a sealed cookie, so any of several servers can answer."""

import base64
import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from fastapi import Request, Response

from keepwell.console.rendering import address
from keepwell.store import Store

SESSION_SECONDS = 12 * 3600
TICKET_SECONDS = 15 * 60
_NOTICE_SECONDS = 60
_NOTICE_CHARS = 190  # A cookie holds 4 kB, and a character can take 12 bytes of JSON.


@dataclass(frozen=True, slots=True)
class BrowserSession:
    """What a browser carries. Before sign-in it has no key, only the token for its forms."""

    api_key: str | None = field(default=None, repr=False)
    user: str | None = None
    form_token: str = field(default_factory=secrets.token_urlsafe, repr=False)


@dataclass(frozen=True, slots=True)
class Notice:
    """What a form did, for the page that follows it.

    Attributes:
        run_id: The run that it made.
        ended: The ids of the first of the `ended_count` other records that it ended.
    """

    text: str
    is_problem: bool = False
    run_id: str | None = None
    ended: Sequence[str] = ()
    ended_count: int = 0
    is_undo: bool = False


class SessionManager:
    """Seals and opens cookies, and keeps this process's one-time tickets."""

    def __init__(self, store: Store, secret: bytes) -> None:
        self._store = store
        self._seal = Fernet(base64.urlsafe_b64encode(hashlib.sha256(secret).digest()))
        self._tickets: dict[str, tuple[float, BrowserSession]] = {}

    def store_for(self, api_key: str) -> Store:
        return self._store.with_key(api_key)

    def issue_ticket(self, api_key: str, user: str) -> str:
        ticket = secrets.token_urlsafe()
        self._tickets[ticket] = (time.monotonic() + TICKET_SECONDS, BrowserSession(api_key, user))
        return ticket

    def redeem(self, ticket: str) -> BrowserSession | None:
        deadline, held = self._tickets.pop(ticket, (0.0, None))
        return held if time.monotonic() < deadline else None

    def session_of(self, request: Request) -> BrowserSession | None:
        fields = self._read(request, "pass", SESSION_SECONDS)
        return BrowserSession(**fields) if fields and "form_token" in fields else None

    def start_session(self, request: Request, response: Response, given: BrowserSession) -> None:
        self._write(request, response, "pass", asdict(given))

    def notice_of(self, request: Request) -> Notice | None:
        fields = self._read(request, "notice", _NOTICE_SECONDS)
        return Notice(**fields) if fields and "text" in fields else None

    def leave_notice(self, request: Request, response: Response, notice: Notice) -> None:
        text = notice.text[:_NOTICE_CHARS] + "…" * (len(notice.text) > _NOTICE_CHARS)
        self._write(request, response, "notice", {**asdict(notice), "text": text})

    def clear_notice(self, request: Request, response: Response) -> None:
        response.delete_cookie(_cookie(request, "notice"), path=address(request, ""))

    def seal(self, fields: object) -> bytes:
        return self._seal.encrypt(json.dumps(fields).encode())

    def unseal(self, sealed: bytes, seconds: int | None = None) -> dict[str, Any] | None:
        """None if it is older than `seconds`, or was sealed under another secret."""
        try:
            return dict(json.loads(self._seal.decrypt(sealed, ttl=seconds)))
        except InvalidToken:
            return None

    def _read(self, request: Request, name: str, seconds: int) -> dict[str, Any] | None:
        return self.unseal(request.cookies.get(_cookie(request, name), "").encode(), seconds)

    def _write(self, request: Request, response: Response, name: str, fields: object) -> None:
        response.set_cookie(
            _cookie(request, name),
            self.seal(fields).decode(),
            path=address(request, ""),
            httponly=True,
            samesite="lax",
            secure="https" in (request.url.scheme, request.headers.get("x-forwarded-proto")),
        )


def sessions_of(request: Request) -> SessionManager:
    sessions: SessionManager = request.app.state.sessions
    return sessions


def _cookie(request: Request, name: str) -> str:
    # Browsers share a host's cookies among its ports, so two consoles would sign each other out.
    return f"keepwell_{name}_{request.url.port or 0}"
