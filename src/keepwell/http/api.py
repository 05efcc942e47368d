"""The routes under /v1. Each checks the key, then the body, then makes one call on a handle."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from typing import Any, NoReturn, TypeVar

from fastapi import FastAPI, Request, Response
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from keepwell.db.errors import retried
from keepwell.domain.errors import InvalidInput, ScopeError
from keepwell.domain.forking import PerProcess
from keepwell.handles.server_support import all_or_nothing, append, encoded_ahead, in_run
from keepwell.handles.session import Session
from keepwell.http.credentials import Authenticator, Credential, bearer_in
from keepwell.http.fairness import THREADS, FairShares
from keepwell.http.idempotency import IdempotentRequest
from keepwell.http.limits import Limits
from keepwell.http.paging import page_of
from keepwell.http.settings import Settings
from keepwell.remote.operations import OPERATIONS, PARTS, Operation
from keepwell.store import Store

_Result = TypeVar("_Result")

_SMALL = 10_000  # Bytes that are quicker to parse than to hand to a thread.


def add_api(app: FastAPI, store: Store, settings: Settings) -> None:
    limits, authenticator = Limits(settings), Authenticator(store, settings.tokens)
    shares = FairShares()
    threads = PerProcess(lambda: ThreadPoolExecutor(THREADS, "keepwell-api"))

    def on_thread(work: Callable[..., _Result], *args: object) -> Awaitable[_Result]:
        return asyncio.wrap_future(threads.get().submit(copy_context().run, work, *args))

    def endpoint_for(call: Operation) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            bearer = bearer_in(request.headers.get("authorization", ""))
            with limits.admitted(bearer, request.client.host if request.client else ""):
                credential = await on_thread(authenticator.authenticate, bearer)
                content, key = await request.body(), request.headers.get("idempotency-key")
                given = await on_thread(_parsed, content) if content[_SMALL:] else _parsed(content)
                async with shares.share(_user_of(credential, given), writes=call.writes):
                    return await on_thread(_answer, call, credential, given, key)

        return endpoint

    for call in OPERATIONS.values():
        app.add_api_route(f"/v1/{call.path}", endpoint_for(call), methods=["POST"])


def _answer(
    call: Operation, credential: Credential, given: dict[str, Any], key: str | None
) -> Response:
    body = _checked(call, given)
    headers = {"Cache-Control": "no-store"}
    if key is None or not call.writes:
        answer = _made(call, _handle_for(call, credential.store, body), body)
        return Response(answer, headers=headers, media_type="application/json")
    request = json.dumps([call.path, given], sort_keys=True).encode()
    store = credential.store
    alone = _handle_for(call, store, body)
    if call.function is append and body.get("encode", True):
        store = encoded_ahead(store, alone, body["messages"])

    def once() -> tuple[bytes, bool]:
        # One that resumes can take minutes, and would hold up its user's other writes that long.
        with nullcontext(store) if call.resumes else all_or_nothing(store, alone) as joined:
            handle = _handle_for(call, joined, body)
            return IdempotentRequest(handle, credential.secret, key).answer(
                request, lambda: _made(call, handle, body), keep=not call.gives_secret
            )

    answer, is_replay = retried(once)
    if is_replay:
        headers["Idempotency-Replayed"] = "true"
    return Response(answer, headers=headers, media_type="application/json")


def _user_of(credential: Credential, given: dict[str, Any]) -> Hashable:
    scope = given.get("scope")
    return credential.secret, str((scope if isinstance(scope, dict) else given).get("user"))


def _made(call: Operation, handle: Any, body: dict[str, Any]) -> bytes:
    result = page_of(call, handle, body) if call.is_paged else call.make(handle, body)
    return call.response.dump_json(result)


def _parsed(content: bytes) -> dict[str, Any]:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a number")

    try:
        given = json.loads(content or b"{}", parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The body is not JSON ({error}). Send a JSON object.") from None
    if not isinstance(given, dict):
        raise InvalidInput("The body is not a JSON object. Send the arguments by name.")
    return given


def _checked(call: Operation, given: dict[str, Any]) -> dict[str, Any]:
    try:
        return call.request.validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
    field = _field_at(first, given)
    kind = ScopeError if first["loc"][0] in ("scope", "within") else InvalidInput
    cause = "Input should be a mapping" if first["type"] == "dict_type" else first["msg"]
    raise kind(f"{field}: {cause}. /openapi.json has what {call.path} takes.", field=field)


def _field_at(error: ErrorDetails, given: Any) -> str:
    """Such as `records[2].ttl`. Pydantic's own path also names the branches of unions."""
    path = ""
    for step in error["loc"]:
        if isinstance(given, list) and isinstance(step, int):
            path, given = f"{path}[{step}]", given[step]
        elif isinstance(given, dict) and (step in given or error["type"] == "missing"):
            path, given = f"{path}.{step}", given.get(step)
    return path.removeprefix(".")


def _handle_for(call: Operation, store: Store, body: Mapping[str, Any]) -> Any:
    handle: Any = store.narrowed(body["narrow_to"]) if "narrow_to" in body else store
    if call.is_scoped:
        handle = handle.scope(**body["scope"])
        handle = handle.inspect() if body.get("look_down") else handle
        handle = in_run(handle, body["in_run"]) if "in_run" in body else handle
    if call.handle is Session:
        return handle.session(body["session_id"], temporary=body.get("temporary", False))
    return getattr(handle, PARTS[call.handle]) if call.handle in PARTS else handle
