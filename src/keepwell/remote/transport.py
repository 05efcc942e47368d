"""The connections to a server, and sending one request over them."""

import json
import random
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import uuid4

import httpx
from opentelemetry import propagate
from pydantic import ValidationError

from keepwell.db.transaction import Caller
from keepwell.domain.errors import AccessDenied, InvalidInput, KeepwellError, TooLarge, Unavailable
from keepwell.domain.forking import PerProcess
from keepwell.domain.turn import Message
from keepwell.formats.messages import as_mapping
from keepwell.handles import server_support
from keepwell.remote.operations import MAX_PAGE_SIZE, OPERATIONS, Operation, Page
from keepwell.remote.serialization import ERRORS

_PAUSES = (0.05, 0.25, 1, 2)
_LONGEST_PAUSE = 10


class HttpTransport:
    """The `Transport` of the handles of one remote store."""

    def __init__(self, url: str) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if not address.host or address.userinfo or address.query:
            raise InvalidInput("Write the server's URL as https://host:port, and pass api_key.")
        self._url = str(address).rstrip("/").removesuffix("/v1")
        self._is_closed = False
        self._client = PerProcess(
            lambda: httpx.Client(
                timeout=httpx.Timeout(300, connect=5),
                limits=httpx.Limits(max_connections=32, max_keepalive_connections=32),
                trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
            )
        )

    def send(
        self,
        path: str,
        caller: Caller,
        envelope: Mapping[str, Any],
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
    ) -> Any:
        call = OPERATIONS[path]
        if call.function is server_support.append:
            args, kwargs = (), _append_arguments(*args, **kwargs)
        body = {**call.body_for(args, kwargs), **envelope}
        if call.takes("timezone") and body.get("timezone") is None:
            body["timezone"] = time.strftime("%z")  # The server's "yesterday" may be another day.
        if not call.is_paged:
            return self._request(call, caller.api_key, body)

        def page_at(cursor: str | None) -> Any:
            size = {} if path == "recall" else {"page_size": MAX_PAGE_SIZE}
            return self._request(call, caller.api_key, body | size | {"cursor": cursor})

        def items_from(page: Page[Any]) -> Iterator[Any]:
            yield from page.items
            while page.next_cursor:
                page = page_at(page.next_cursor)
                yield from page.items

        items = items_from(page_at(None))
        return items if call.is_lazy else list(items)

    def _request(self, call: Operation, api_key: str, body: Mapping[str, Any]) -> Any:
        """The call's result, or the error that the direct store would have raised."""
        if not (api_key.isascii() and api_key.isprintable() and api_key.split() == [api_key]):
            raise AccessDenied("The API key is blank or has stray characters. Check it.")
        headers = {"Authorization": f"Bearer {api_key}", "Content-Type": "application/json"}
        if call.writes:  # With this, a write whose answer was lost is safe to send again.
            headers["Idempotency-Key"] = uuid4().hex
        propagate.inject(headers)
        # A lone surrogate becomes its JSON escape.
        content = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        response = self._post(f"{self._url}/v1/{call.path}", headers, content)
        if response.status_code != 200:
            raise self._error_in(response)
        try:
            return call.response.validate_json(response.content)
        except ValidationError as error:
            raise Unavailable(
                f"The answer from {self._url} cannot be read. Check the URL, and that the server"
                " runs this release of Keepwell."
            ) from error

    def close(self) -> None:
        self._is_closed = True
        if client := self._client.if_made():
            client.close()

    def _post(self, url: str, headers: Mapping[str, str], content: bytes) -> httpx.Response:
        pauses = iter(_PAUSES)
        while not self._is_closed:
            pause = next(pauses, None)
            try:
                response = self._client.get().post(url, headers=headers, content=content)
            except httpx.RequestError as error:
                if pause is None or isinstance(error, httpx.TimeoutException):
                    raise Unavailable(
                        f"No answer from {self._url} ({error or type(error).__name__})."
                        " Check that `keepwell serve` runs there."
                    ) from error
            else:
                asked = response.headers.get("Retry-After", "")
                if pause is None or not asked.isdecimal():
                    return response
                pause = min(int(asked), _LONGEST_PAUSE)
            time.sleep(pause * random.uniform(1, 1.5))
        raise Unavailable("This store is closed. Call keepwell.connect() again.")

    def _error_in(self, response: httpx.Response) -> KeepwellError:
        try:
            problem = response.json()
            kind = TooLarge if response.status_code == 413 else ERRORS[problem["code"]]
            return kind(problem["message"], field=problem.get("field"))
        except (ValueError, LookupError, TypeError):
            return Unavailable(
                f"{self._url} answered with status {response.status_code}, and not as Keepwell"
                " does. Check the URL, and any proxy in between."
            )


def _append_arguments(messages: Any, *, encode: bool = True) -> dict[str, Any]:
    """Messages that a reader has checked go as they were given, with their file named once."""
    paths: set[str | None] = set()
    if isinstance(messages, Iterable) and not isinstance(messages, str | Mapping):
        listed = list(messages)
        messages = [one.fields if isinstance(one, Message) else as_mapping(one) for one in listed]
        paths = {one.path if isinstance(one, Message) else None for one in listed}
    if len(paths) > 1:
        raise InvalidInput("These messages come from several files. Append each file's apart.")
    return {"messages": messages, "encode": encode, "read_from": next(iter(paths), None)}
