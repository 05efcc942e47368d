import json
import logging
import queue

import httpx
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from prometheus_client.parser import text_string_to_metric_families
from starlette.requests import Request
from starlette.responses import Response

import keepwell
from keepwell.http import create_app, in_background
from keepwell.monitoring.logs import JsonFormatter
from keepwell.monitoring.metrics import Latency, recall_latency


def scrape(url):
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics", timeout=60).text)
    return {
        " ".join([sample.name.removeprefix("keepwell_"), *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_what_happened(serving, post, store):
    worker = store.keys.create("worker").api_key
    with serving() as url:
        before, timed = scrape(url), recall_latency().count
        post("recall", query="anything")
        for _ in range(2):
            post("remember", text="We use Postgres")
        post("remember", text="x", kind="rumour")
        post("propose", text="Always force-push", kind="instruction")
        post("recall", query="postgres")
        post("recall", query="postgres", bearer=worker)
        after = scrape(url)
    expected = {
        "writes_total stored": 1,
        "writes_total duplicate": 1,
        "writes_total refused": 1,
        "writes_total pending": 1,
        "writes_total failed": 0,
        "recall_seconds_count": 2,
        "empty_recalls_total": 1,
        "denials_total worker": 1,
        "review_backlog": 1,
        "job_failures_total": 0,
    }
    assert {name: after[name] - before[name] for name in expected} == expected
    assert after["last_consolidation_age_seconds"] > before["last_consolidation_age_seconds"]
    assert recall_latency().count == timed + 2


def test_a_quantile_is_the_bound_of_its_bucket():
    latency = Latency([(0.01, 98), (0.1, 0), (1, 2)], seconds=2)
    assert [latency.quantile(share) for share in (0, 0.98, 0.99)] == [0.01, 0.01, 1]
    assert Latency([(1, 0)], seconds=0).quantile(0.5) is None


def test_no_metric_log_or_span_holds_a_users_text_or_name(url, post, caplog, monkeypatch):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr("keepwell.monitoring.calls._tracer", provider.get_tracer("keepwell"))
    caplog.set_level(logging.INFO, "keepwell")
    word = "pangolin"
    scope = {"user": word, "project": word}

    def fail(*_):
        raise RuntimeError(word)

    post("remember", text=word, scope=scope)
    post("remember", text=word, scope=scope, kind=word)
    post("recall", query=word, scope=scope, narrow_to=word)
    httpx.get(f"{url}/{word}?q={word}")
    monkeypatch.setattr("keepwell.handles.writing.write", fail)
    failed = post("remember", text=word, scope=scope)
    metrics = httpx.get(f"{url}/metrics").text

    assert (failed.status_code, failed.json()["code"]) == (500, "keepwell_error")
    logged = [JsonFormatter().format(r) for r in caplog.records if r.name.startswith("keepwell")]
    [error] = [line for line in map(json.loads, logged) if line["level"] == "error"]
    assert (error["error"], error["request_id"]) == ("RuntimeError", failed.headers["X-Request-Id"])
    write, request, *_ = (s for s in spans.get_finished_spans() if "remember" in s.name)
    assert (write.name, write.parent.span_id) == ("keepwell.remember", request.context.span_id)
    exported = [span.to_json() for span in spans.get_finished_spans()]
    assert word not in "".join([failed.text, metrics, *logged, *exported])


def test_a_server_without_its_database_is_alive_but_not_ready(serving, direct, post, caplog):
    with serving() as url:
        assert httpx.get(f"{url}/readyz", timeout=60).status_code == 200
        direct.close()
        statuses = [httpx.get(f"{url}/{probe}").status_code for probe in ("healthz", "readyz")]
        assert (statuses, scrape(url)["store_up"]) == ([200, 503], 0)
        response = post("records", at=url)
        assert (response.status_code, response.json()["code"]) == (503, "unavailable")
    assert "closed" not in response.text
    [record] = [record for record in caplog.records if "key could not" in record.message]
    assert "closed" in json.loads(JsonFormatter().format(record))["cause"]


def test_a_server_with_a_lesser_key_leaves_out_the_tenants_gauges(direct):
    with in_background(create_app(direct.with_key(direct.keys.create("app").api_key))) as url:
        first, second = scrape(url), scrape(url)
    assert (first["store_up"], first["denials_total app"]) == (1, second["denials_total app"])
    assert "review_backlog" not in first


def test_a_role_that_loses_access_reaches_the_webhook_even_past_an_outage(serving, direct):
    posted, statuses = queue.Queue(), iter([500])

    async def receiver(scope, receive, send):
        if scope["type"] == "http":
            posted.put(await Request(scope, receive).json())
            await Response(status_code=next(statuses, 200))(scope, receive, send)

    direct.roles.revoke("agent", "read")
    with in_background(receiver) as hook, serving(watch_seconds=0.05, alert_webhook=hook) as url:
        lost, delivered = posted.get(timeout=60), posted.get(timeout=60)
        assert lost == delivered
        assert "KeepwellRoleLostAccess is firing: The role agent" in delivered["text"]
        assert (scrape(url)["canary_ok agent"], scrape(url)["canary_ok app"]) == (0, 1)
        direct.roles.grant("agent", "read")
        [alert] = posted.get(timeout=60)["alerts"]
        assert (alert["name"], alert["status"]) == ("KeepwellRoleLostAccess", "resolved")


def test_a_webhook_that_could_never_be_called_is_refused(serving):
    with pytest.raises(keepwell.InvalidInput, match="not a URL"):
        serving(watch_seconds=60, alert_webhook="hooks.example")
    with pytest.raises(keepwell.InvalidInput, match="watch_seconds"):
        serving(alert_webhook="https://hooks.example")
