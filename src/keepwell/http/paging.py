"""Cutting a call's list into pages. A cursor is only a position, and gives no access."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import UUID

from keepwell.domain.errors import InvalidInput
from keepwell.remote.operations import DEFAULT_PAGE_SIZE, Operation, Page


def page_of(call: Operation, handle: object, body: Mapping[str, Any]) -> Page[Any]:
    """Records go on from the last one given, so reviewing them meanwhile skips none."""
    size, by_record = body.get("page_size", DEFAULT_PAGE_SIZE), call.path == "records"
    position = _position(body["cursor"], by_record) if body.get("cursor") else None
    if by_record and position:
        body, position = {**body, "after": position}, None
    if call.path == "recall":  # Its limit bounds it, and another page means another ranking.
        size = body.get("page_size", max(size, body.get("limit", 0)))
        body = {**body, "trace": False} if position else body
    start = position or 0
    items = list(islice(call.make(handle, body), start, start + size + 1))
    if len(items) <= size:
        return Page(items, None)
    last = items[size - 1]
    reached = [last.created_at.isoformat(), last.id] if by_record else start + size
    return Page(items[:size], urlsafe_b64encode(json.dumps(reached).encode()).decode())


def _position(cursor: str, by_record: bool) -> Any:
    with suppress(ValueError, RecursionError):
        match json.loads(urlsafe_b64decode(cursor)):
            case [str(created_at), str(record_id)] if by_record:
                return datetime.fromisoformat(created_at), str(UUID(record_id))
            case int(offset) if not by_record and 0 <= offset < 2**31:
                return offset
    raise InvalidInput("That cursor is not from this call. Send its last `next_cursor`, or none.")
