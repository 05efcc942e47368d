import os

import httpx
import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

import keepwell
from keepwell.http.openapi import openapi
from keepwell.remote.operations import OPERATIONS

# A request can fit the schema and still be refused, say for a blank text or an unknown id.
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EXAMPLES = int(os.environ.get("KEEPWELL_TEST_EXAMPLES", 3))


def test_generated_requests_get_only_the_documented_answers(url, api_key):
    schema = schemathesis.openapi.from_url(f"{url}/openapi.json", timeout=120)
    headers, statuses = {"Authorization": f"Bearer {api_key}"}, set()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(data=st.data())
    def try_route(cases, data):
        case = data.draw(cases)
        # Generated labels and roles are mostly refused, and the call itself would not be reached.
        if isinstance(case.body, dict):
            for name in ("narrow_to", "in_run", "cursor"):
                case.body.pop(name, None)
            if "scope" in case.body:
                case.body["scope"] = {"user": "ana", "project": "kite"}
        response = case.call_and_validate(headers=headers, checks=CHECKS, timeout=120)
        statuses.add(response.status_code)

    for path in OPERATIONS:
        try_route(schema[f"/v1/{path}"]["POST"].as_strategy())
    assert {200, 400, 404} <= statuses


def test_the_schema_has_each_arguments_type_and_default(url):
    schemas = httpx.get(f"{url}/openapi.json", timeout=120).json()["components"]["schemas"]
    recall = schemas["RecallRequest"]
    assert recall["required"] == ["query", "scope"]
    assert (recall["properties"]["limit"]["type"], recall["properties"]["limit"]["default"]) == (
        "integer",
        10,
    )
    assert "extractor" not in schemas["ConsolidateRequest"]["properties"]


def test_every_route_and_field_is_named_and_described():
    document = openapi()
    schemas = document["components"]["schemas"]
    bare = [
        path
        for path, route in document["paths"].items()
        if not route.get("post", route.get("get"))["summary"]
    ]
    for name, schema in schemas.items():
        if not name.isalpha() or not (schema.get("description")):
            bare.append(name)
        for field, part in schema.get("properties", {}).items():
            target = schemas.get(part.get("$ref", "").rpartition("/")[2], {})
            if not (part.get("description") or target.get("description")):
                bare.append(f"{name}.{field}")
    assert bare == [], "Add these to their docstrings, under Args or Attributes."


def test_every_example_is_a_request_that_its_route_accepts():
    schemas = openapi()["components"]["schemas"]
    for call in OPERATIONS.values():
        call.request.validate_python(schemas[f"{call.name}Request"]["examples"][0])


@pytest.mark.parametrize("kind", [keepwell.Record, keepwell.Receipt, keepwell.Hit])
def test_an_example_of_an_answer_is_one_that_the_client_reads(kind):
    [example] = openapi()["components"]["schemas"][kind.__name__]["examples"]
    assert isinstance(TypeAdapter(kind).validate_python(example), kind)


def test_messages_and_sources_have_schemas_of_their_own():
    schemas = openapi()["components"]["schemas"]
    assert "/Message" in str(schemas["SessionAppendRequest"]["properties"]["messages"])
    assert "/Source" in str(schemas["RememberRequest"]["properties"]["sources"])


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("recall", {"query": "q", "limit": "ten"}, "limit"),
        ("recall", {}, "query"),
        ("remember", {"text": " "}, "text"),
        ("remember", {"text": "t", "scope": {"user": 1}}, "scope.user"),
        ("remember_many", {"records": [{"text": "t"}, {"text": "u", "ttl": 5}]}, "records[1].ttl"),
        ("session/append", {"session_id": "s", "messages": [{"role": "user"}]}, "messages[0]"),
    ],
)
def test_an_error_names_the_field(url, api_key, path, body, field):
    headers, body = {"Authorization": f"Bearer {api_key}"}, {"scope": {"user": "ana"}} | body
    assert httpx.post(f"{url}/v1/{path}", json=body, headers=headers).json()["field"] == field
