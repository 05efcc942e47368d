"""Errors as responses: a status, the stable `code`, and a message that says what to do."""

import json
from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.responses import Response

from keepwell.domain.errors import (
    AccessDenied,
    InvalidInput,
    KeepwellError,
    NotFound,
    PolicyError,
    ScopeError,
    Unavailable,
)

_STATUS = {
    InvalidInput.code: 400,
    ScopeError.code: 400,
    AccessDenied.code: 403,
    NotFound.code: 404,
    PolicyError.code: 422,
    Unavailable.code: 503,
}


class Refused(HTTPException):
    """An error for which HTTP has a more exact status than its code's usual one."""

    def __init__(
        self, status: int, error: KeepwellError, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, str(error), headers)
        self.error = error


def try_later(status: int, message: str) -> Refused:
    return Refused(status, Unavailable(message), {"Retry-After": "1"})


def response_to(error: KeepwellError | HTTPException) -> Response:
    if isinstance(error, KeepwellError):
        return _response(_STATUS.get(error.code, 500), error)
    if isinstance(error, Refused):
        return _response(error.status_code, error.error, error.headers)
    kind = {401: AccessDenied, 403: AccessDenied, 404: NotFound}.get(
        error.status_code, InvalidInput
    )
    cause = kind(f"{str(error.detail).rstrip('.')}. /openapi.json lists the routes.")
    return _response(error.status_code, cause, error.headers)


def _response(
    status: int, error: KeepwellError, headers: Mapping[str, str] | None = None
) -> Response:
    field = {"field": error.field} if error.field else {}
    body = json.dumps({"code": error.code, "message": str(error), **field})
    return Response(body, status, headers, "application/json")
