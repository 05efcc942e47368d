"""What every request passes through: the Host check, the limits on its body, and its record."""

import asyncio
import logging
import re
from time import perf_counter
from uuid import uuid4

from opentelemetry import propagate, trace
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keepwell.domain.errors import InvalidInput, KeepwellError
from keepwell.http.errors import Refused, response_to, try_later
from keepwell.http.settings import Settings
from keepwell.monitoring import metrics
from keepwell.monitoring.calls import span

_log = logging.getLogger("keepwell.http")

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]{1,5})?")
_BODY_SECONDS = 60
_CLIENT_LEFT = 499


def host_name(header: str) -> str | None:
    """The name or address in a Host header, without its port."""
    found = _HOST.fullmatch(header.lower())
    return found and (found[1] or found[2])


class RequestMiddleware:
    """ASGI middleware. It records a route's pattern and never its URL, which can hold a query."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._hosts = {*_LOOPBACK, *(host_name(host) or host for host in settings.hosts)}
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, request_id = Headers(scope=scope), uuid4().hex
        scope.setdefault("state", {})["request_id"] = request_id
        started, status = perf_counter(), _CLIENT_LEFT

        async def send_noted(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                sent = MutableHeaders(scope=message)
                sent["X-Request-Id"] = request_id
                sent.setdefault("X-Content-Type-Options", "nosniff")
            await send(message)

        with span("HTTP", trace.SpanKind.SERVER, propagate.extract(headers)) as current:
            self._in_flight += 1
            try:
                self._admit(scope, headers)
                await self._app(scope, self._limited(receive, headers), send_noted)
            except Refused as refusal:
                await response_to(refusal)(scope, receive, send_noted)
            except ClientDisconnect:
                pass
            except Exception:  # noqa: BLE001
                _log.exception("request failed", extra={"fields": {"request_id": request_id}})
                if status == _CLIENT_LEFT:
                    failure = KeepwellError(f"The server failed. Its log has request {request_id}.")
                    await response_to(failure)(scope, receive, send_noted)
            finally:
                self._in_flight -= 1
                _record(scope, current, request_id, status, perf_counter() - started)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        # Otherwise a web page could point its own name at this machine, and read the answers.
        name = host_name(headers.get("host", ""))
        own_address = (scope.get("server") or [""])[0]
        if name not in self._hosts and name != own_address:
            message = "This server does not answer to that Host. Start it with --allow-host NAME."
            raise Refused(400, InvalidInput(message))
        if self._in_flight > self._settings.in_flight and _own_path(scope) != "/healthz":
            raise try_later(503, "The server has too many requests in progress. Try again shortly.")

    def _limited(self, receive: Receive, headers: Headers) -> Receive:
        """Refuses only once a route reads the body, so that its key is checked first."""
        limit, declared = self._settings.max_body_bytes, int(headers.get("content-length", 0))
        deadline = asyncio.get_running_loop().time() + _BODY_SECONDS
        received, is_complete = 0, False

        def check(size: int) -> None:
            if size > limit:
                message = f"The request is over {limit:,} bytes. Send it in smaller parts."
                raise Refused(413, InvalidInput(message))

        async def receive_limited() -> Message:
            nonlocal received, is_complete
            if is_complete:
                return await receive()
            check(declared)
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise try_later(408, "The request's body came too slowly. Send it again.") from None
            received += len(message.get("body", b""))
            is_complete = not message.get("more_body")
            check(received)
            return message

        return receive_limited


class ApiCors(CORSMiddleware):
    """Lets pages of other origins call the API. The console uses cookies, so it stays shut."""

    def __init__(self, app: ASGIApp, origins: tuple[str, ...]) -> None:
        super().__init__(
            app,
            allow_origins=origins,
            allow_methods=["POST"],
            allow_headers=["Authorization", "Idempotency-Key", "Traceparent", "Tracestate"],
            expose_headers=["Idempotency-Replayed", "Retry-After", "X-Request-Id"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["type"] == "http" and _own_path(scope).startswith("/v1/")
        await (super().__call__ if is_api else self.app)(scope, receive, send)


def _own_path(scope: Scope) -> str:
    """The path without the prefix that this application is mounted under."""
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


def _record(scope: Scope, current: trace.Span, request_id: str, status: int, took: float) -> None:
    route = getattr(scope.get("route"), "path", "(none)")
    metrics.REQUESTS.labels(route, status).inc()
    metrics.REQUEST_SECONDS.observe(took)
    current.update_name(route)
    current.set_attributes({"http.route": route, "http.response.status_code": status})
    if status >= 500:
        current.set_status(trace.StatusCode.ERROR)
    fields = {"request_id": request_id, "route": route, "status": status, "seconds": round(took, 4)}
    if trace_id := current.get_span_context().trace_id:
        fields["trace_id"] = trace.format_trace_id(trace_id)
    _log.info("request", extra={"fields": fields})
