"""The OpenAPI document, from the same types that check requests and write answers."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from keepwell.http.idempotency import MAX_KEY_CHARS
from keepwell.remote.operations import OPERATIONS, Operation
from keepwell.remote.serialization import ERRORS

_SCHEMAS = "#/components/schemas/"
_ERRORS = {
    400: "The scope or an argument cannot be used.",
    401: "The key or token is missing, unknown, expired or revoked.",
    403: "The key lacks the right, or is bound to another user.",
    404: "Nothing with that id is visible in this scope.",
    408: "The body came too slowly.",
    409: "The first request with this Idempotency-Key has not ended, or gave a secret.",
    413: "The body is too large.",
    422: "The policy refuses the write, or the Idempotency-Key was used for another request.",
    429: "Too many requests. Wait as long as Retry-After says.",
    503: "The database or the model cannot be reached, or the server is full.",
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For 24 hours, a repeat gets the first answer and writes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_CHARS},
}


@cache
def openapi() -> dict[str, Any]:
    calls = OPERATIONS.values()
    schemas, shared = TypeAdapter.json_schemas(
        [
            *((call.path, "validation", call.request) for call in calls),
            *((call.path, "serialization", call.response) for call in calls),
        ],
        ref_template=_SCHEMAS + "{model}",
    )
    codes = list(ERRORS)
    error = {
        "type": "object",
        "required": ["code", "message"],
        "properties": {"code": {"type": "string", "enum": codes}, "message": {"type": "string"}},
    }
    paths = {
        f"/v1/{call.path}": {
            "post": _operation(
                call, schemas[call.path, "validation"], schemas[call.path, "serialization"]
            )
        }
        for call in calls
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Keepwell", "version": version("keepwell")},
        "paths": {
            **paths,
            "/healthz": _probe("The process answers."),
            "/readyz": _probe("The database answers and the model is loaded.", 503),
        },
        "components": {
            "schemas": {**shared["$defs"], "Error": error},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(call: Operation, request: object, response: object) -> dict[str, Any]:
    about = inspect.getdoc(call.function) or call.path.replace("/", ": ").capitalize()
    summary, _, description = about.partition("\n\n")
    group, _, name = call.path.rpartition("/")
    return {
        "operationId": f"{group}_{name}" if group else name,
        "tags": [group or "memory"],
        "summary": summary,
        "description": description,
        "security": [{"key": []}],
        "parameters": [_IDEMPOTENCY_KEY] if call.writes else [],
        "requestBody": {"required": call.needs_body, **_json(request)},
        "responses": {"200": {"description": "Done.", **_json(response)}, **_errors(*_ERRORS)},
    }


def _probe(meaning: str, *failures: int) -> dict[str, Any]:
    responses = {"200": {"description": meaning, **_json({"type": "object"})}, **_errors(*failures)}
    return {"get": {"tags": ["probes"], "summary": meaning, "responses": responses}}


def _errors(*statuses: int) -> dict[str, Any]:
    body = _json({"$ref": f"{_SCHEMAS}Error"})
    return {str(status): {"description": _ERRORS[status], **body} for status in statuses}


def _json(schema: object) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
