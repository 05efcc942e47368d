"""The OpenAPI document, from the same types that check requests and write answers."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from keepwell.http import descriptions
from keepwell.http.idempotency import MAX_KEY_CHARS
from keepwell.memory import Memory
from keepwell.remote.operations import OPERATIONS, Operation
from keepwell.remote.serialization import ERRORS

_SCHEMAS = "#/components/schemas/"
_PLAIN_ITEMS = {"dict": "Json", "Mapping": "Scope", "str": "Text", "tuple": "Namespace"}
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


_ERROR = {
    "type": "object",
    "description": "Why a request failed.",
    "required": ["code", "message"],
    "properties": {
        "code": {"type": "string", "enum": list(ERRORS), "description": "A stable name for it."},
        "message": {"type": "string", "description": "What went wrong, and what to do."},
        "field": {"type": "string", "description": "The path to the field at fault, if one is."},
    },
}


class _Described(GenerateJsonSchema):
    """Takes the words for each class and its fields from its docstring."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        generated = super().generate_inner(schema)
        if schema["type"] in ("dataclass", "model", "typed-dict") and "cls" in schema:
            kind, found = schema["cls"], self.resolve_ref_schema(generated)
            if schema["type"] == "dataclass":  # Or requests and answers would need a schema each.
                found.pop("additionalProperties", None)
            settings = descriptions.policy_settings().get(kind)
            descriptions.describe(found, settings or descriptions.fields_of(kind))
            if prose := descriptions.prose_of(kind) or (settings and "A section of the policy."):
                found["description"] = prose
        return generated

    def normalize_name(self, name: str) -> str:
        if page := re.match(r"Page\[(\w+)", name):
            return f"{_PLAIN_ITEMS.get(page[1], page[1])}Page"
        return super().normalize_name(name)


@cache
def openapi() -> dict[str, Any]:
    calls = OPERATIONS.values()
    schemas, shared = TypeAdapter.json_schemas(
        [
            *((call.path, "validation", call.request) for call in calls),
            *((call.path, "serialization", call.response) for call in calls),
        ],
        ref_template=_SCHEMAS + "{model}",
        schema_generator=_Described,
    )
    named = {**shared["$defs"], "Error": dict(_ERROR)}
    for call in calls:
        _describe_request(call, named[f"{call.name}Request"])
    _describe_inputs(named)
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
            "schemas": named,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_request(call: Operation, schema: dict[str, Any]) -> None:
    schema["description"] = f"The body of a request to /v1/{call.path}."
    descriptions.describe(schema, descriptions.fields_of(call.function))
    for name, about in descriptions.fields_of(call.function).items():
        schema["properties"].get(name, {})["description"] = about
    required = schema.get("required", [])
    schema["examples"] = [{name: _example(name, schema["properties"][name]) for name in required}]


def _example(name: str, field: dict[str, Any]) -> Any:
    by_type = {"object": {"color": "dark"}, "string": "Release notes", "array": [], "integer": 1}
    return descriptions.EXAMPLES[name] if name in descriptions.EXAMPLES else by_type[field["type"]]


def _describe_inputs(named: dict[str, Any]) -> None:
    named["Scope"]["description"] = "The labels that say whose memory a call reaches."
    for name, about in descriptions.LABELS.items():
        named["Scope"]["properties"][name]["description"] = about
    named["NewRecord"]["description"] = "The arguments of one `remember`."
    descriptions.describe(named["NewRecord"], descriptions.fields_of(Memory.remember))
    for name, example in descriptions.WHOLE_EXAMPLES.items():
        named[name]["examples"] = [example]


def _operation(call: Operation, request: object, response: object) -> dict[str, Any]:
    about = descriptions.prose_of(call.function)
    group, _, name = call.path.rpartition("/")
    return {
        "operationId": f"{group}_{name}" if group else name,
        "tags": [group or "memory"],
        "summary": " ".join(about.split()).partition(". ")[0].removesuffix("."),
        "description": about,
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
