import asyncio
import json
import socket
import subprocess
import sys
from datetime import timedelta
from unittest.mock import Mock
from uuid import uuid4

import httpx
import pytest

import keepwell
from keepwell import aio
from keepwell.ingest import ingest
from keepwell.remote.operations import OPERATIONS
from keepwell.worker import job_health

from support import ROOT, tables_holding, texts, user_says


def test_every_route_checks_the_key_before_it_looks_at_the_body(url):
    with httpx.Client(base_url=url, timeout=60) as client:
        paths = [path for path in client.get("/openapi.json").json()["paths"] if "/v1/" in path]
        assert len(paths) == len(OPERATIONS)
        for path in paths:
            for headers in ({}, {"Authorization": "Bearer kw_1_wrong"}):
                response = client.post(path, headers=headers, content="{not json")
                assert (response.status_code, response.json()["code"]) == (401, "access_denied")


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "named"),
    [
        ("remember", {}, 400, "invalid_input", "text"),
        ("remember", {"text": "x", "pinned": "yes"}, 400, "invalid_input", "pinned"),
        ("remember", {"text": "x", "ttl": 30}, 400, "invalid_input", "P30D"),
        ("remember", {"text": "x", "pined": True}, 400, "invalid_input", "pined"),
        ("remember", {"text": "x", "in_run": "last"}, 400, "invalid_input", "in_run"),
        ("remember", {"text": "x", "kind": "rumour"}, 422, "policy_error", "rumour"),
        ("records", {"cursor": "next"}, 400, "invalid_input", "cursor"),
        ("records", {"scope": {"user": "ana", "project": None}}, 400, "scope_error", "project"),
        ("records", {"scope": {"user": ""}}, 400, "scope_error", "user"),
        ("remember", {"text": "x", "narrow_to": "agent"}, 403, "access_denied", "write"),
        ("get", {"id": "none"}, 404, "not_found", "none"),
        ("forget", {}, 404, "not_found", "openapi"),
    ],
)
def test_an_error_has_its_status_its_code_and_its_cause(post, path, body, status, code, named):
    response = post(path, **body)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert named in response.json()["message"]


@pytest.mark.parametrize(
    "content", [b"{", b"[]", b"\xff", b'{"limit": NaN}', b"[" * 100_000], ids=range(5)
)
def test_a_body_that_is_no_json_object_is_bad_input(url, api_key, content):
    headers = {"Authorization": f"Bearer {api_key}"}
    response = httpx.post(f"{url}/v1/recall", content=content, headers=headers)
    assert (response.status_code, response.json()["code"]) == (400, "invalid_input")


def test_a_key_bound_to_one_user_is_denied_every_call_for_another(store, post):
    bound = store.keys.create("admin", user="bo").api_key
    for path in ("recall", "records", "export", "blocks/list", "items/search", "runs/start"):
        arguments = {"query": "x"} if path == "recall" else {}
        assert post(path, bearer=bound, **arguments).status_code == 403
    assert post("store/erase", bearer=bound, user="ana").status_code == 403
    assert post("keys/create", bearer=bound, role="admin").status_code == 403


def test_paging_the_review_queue_while_approving_it_skips_nothing(mem, post):
    rules = [f"Always run check number {number}" for number in range(5)]
    for rule in rules:
        mem.propose(rule, kind="permission")
    seen, page = [], {"next_cursor": None}
    for expected in (2, 2, 1):
        page = post("records", stage="proposed", page_size=2, cursor=page["next_cursor"]).json()
        assert len(page["items"]) == expected
        seen += [mem.approve(record["id"]).record.text for record in page["items"]]
    assert (seen, page["next_cursor"]) == (rules, None)


def test_a_recall_comes_whole_and_a_paged_one_is_traced_once(mem, post):
    mem.session("s").append([{"role": "user", "content": f"Deploy {n} ran"} for n in range(120)])
    whole = post("recall", query="deploy", limit=110, trace=False).json()
    assert (len(whole["items"]), whole["next_cursor"]) == (110, None)

    first = post("recall", query="deploy", page_size=6).json()
    second = post("recall", query="deploy", page_size=6, cursor=first["next_cursor"]).json()
    assert [*first["items"], *second["items"]] == whole["items"][:10]
    assert len(mem.traces()) == 1


def test_the_client_reads_a_list_of_several_pages_to_its_end(mem, monkeypatch):
    monkeypatch.setattr("keepwell.remote.transport.MAX_PAGE_SIZE", 2)
    said = user_says(*"abcde")
    mem.session("s").append(said)
    assert mem.session("s").messages() == said


def test_both_kinds_of_store_give_equal_results(direct, mem):
    source = keepwell.Source(url="https://example.com", quote="día", span=(0, 3))
    receipt = mem.remember("Día de pago", ttl=timedelta(hours=1.5), sources=[source])
    same = direct.scope(**mem.scope)
    assert receipt.record == same.get(receipt.record.id)
    assert mem.history(receipt.record.id) == same.history(receipt.record.id)
    assert mem.export() == same.export()


def test_consolidation_and_what_it_leaves_come_back_whole(direct, mem):
    mem.session("s").append(user_says("We release on Tuesdays."))
    report = mem.consolidate()
    [hit] = mem.recall("release day", layers=["semantic"])
    same = direct.scope(**mem.scope)
    assert type(report) is type(same.consolidate())
    assert mem.summarize("s") == same.summarize("s")
    assert mem.links(hit.id) == same.links(hit.id)
    assert [trace.query for trace in mem.traces(hit.id)] == ["release day"]
    with pytest.raises(keepwell.InvalidInput, match="extractor"):
        mem.consolidate(object())


def test_async_code_reaches_a_server_too(url, api_key):
    async def write_and_undo():
        async with aio.connect(url, api_key=api_key) as store:
            mem = store.scope(user="ana")
            async with mem.run() as run:
                await mem.remember("We use Postgres")
            before = [record.text async for record in mem.records()]
            await mem.undo(run.id)
            return before, await mem.recall("postgres")

    assert asyncio.run(write_and_undo()) == (["We use Postgres"], [])


def test_the_worker_says_that_it_needs_the_database(store):
    with pytest.raises(keepwell.InvalidInput, match="database itself"):
        job_health(store)


def test_only_the_global_constant_widens_a_write_to_everyone(mem):
    with pytest.raises(keepwell.ScopeError):
        mem.remember("We use Postgres", within="global")
    assert mem.remember("We use Postgres", within=keepwell.GLOBAL).record.scope == {}


def test_the_server_opens_no_file_that_a_client_cites(direct, serving, api_key, tmp_path):
    file = tmp_path / "notes.md"
    file.write_text("Tuesdays")
    with serving() as url, keepwell.connect(url, api_key=api_key) as store:
        cited = store.scope(user="ana").remember("Tuesdays", sources=[{"path": str(file)}])
    assert cited.record.sources[0].version is None
    cited = direct.scope(user="bo").remember("Tuesdays", sources=[{"path": str(file)}])
    assert cited.record.sources[0].version is not None


def test_a_client_cannot_pass_a_message_off_as_checked_already(post, server):
    password = "hunter2-Zq81-Lm47"
    text = f"export DB_PASSWORD={password}"
    message = dict.fromkeys(("name", "agent", "said_at", "path"))
    message |= {"id": "m", "role": "user", "text": text, "content": text, "fields": {}}
    assert post("session/append", session_id="s", messages=[message]).json()["added"] == 1
    assert tables_holding(server.owner_url(), password) == []


def test_ingest_through_a_server_cites_the_clients_file_and_adds_nothing_twice(store, mem):
    path = ROOT / "examples/claude-code-storage.jsonl"
    added = ingest(store, [path], mem.scope).turns.added
    assert ingest(store, [path], mem.scope).turns == keepwell.Appended(known=added)
    assert mem.recall("database")[0].sources[0].path == str(path)


def test_a_message_too_large_for_the_server_costs_only_its_line(store, mem, tmp_path):
    messages = [*user_says("first"), {"role": "tool", "content": "ab " * 3_000_000}]
    path = tmp_path / "chat.jsonl"
    path.write_text("\n".join(map(json.dumps, [*messages, *user_says("last")])))
    report = ingest(store, [path], mem.scope, consolidate=False)
    [warning] = report.warnings
    assert "line 2" in warning
    assert "bytes" in warning
    assert report.turns.added == 2


def test_the_command_line_works_through_a_server(cli, url, mem, monkeypatch):
    monkeypatch.setenv("KEEPWELL_URL", url)
    assert cli("remember", "We use Postgres", "--project", "kite").status == 0
    assert texts(mem.records()) == ["We use Postgres"]


def test_a_client_loads_no_model(url, api_key):
    script = f"""
import sys, keepwell
mem = keepwell.connect({url!r}, api_key={api_key!r}).scope(user="ana")
mem.remember("We release on Tuesdays")
print(mem.recall("release day")[0].text, {{"onnxruntime", "tokenizers"}} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "We release on Tuesdays set()\n"


def test_connecting_says_what_is_wrong(url, api_key, monkeypatch):
    monkeypatch.setattr("keepwell.remote.transport._PAUSES", (0,))
    for bad_key in (None, "kw_1_wrong", "two\nlines", "ключ"):
        with pytest.raises(keepwell.AccessDenied, match="key"):
            keepwell.connect(url, api_key=bad_key)
    with pytest.raises(keepwell.InvalidInput, match="count_tokens"):
        keepwell.connect(url, api_key=api_key, count_tokens=len)
    with pytest.raises(keepwell.InvalidInput, match="URL"):
        keepwell.connect("http://", api_key=api_key)
    with socket.socket() as deaf, pytest.raises(keepwell.Unavailable, match="keepwell serve"):  # noqa: PT012
        deaf.bind(("127.0.0.1", 0))
        keepwell.connect(f"http://127.0.0.1:{deaf.getsockname()[1]}", api_key=api_key)


def test_a_closed_store_says_so(store, mem):
    store.close()
    with pytest.raises(keepwell.Unavailable, match="closed"):
        mem.recall("x")


def test_a_write_joins_only_a_run_of_its_own_scope(post, store, mem):
    run, text = post("runs/start").json(), "We use Postgres"
    for scope in ({"user": "bo", "project": "kite"}, {"user": "ana", "project": "barge"}):
        assert post("remember", text=text, in_run=run, scope=scope).status_code == 404
    assert post("remember", text=text, in_run=str(uuid4())).status_code == 404
    assert store.users() == ["ana"]
    narrower = {**mem.scope, "agent": "scout"}
    assert post("remember", text=text, in_run=run, scope=narrower).json()["record"]["run_id"] == run


def test_the_client_names_its_own_zone_unless_it_is_given_one(store, monkeypatch):
    mem = store.scope(user="ana")
    mem.remember("We release on Tuesdays", valid_from="2026-03-01T23:00:00Z")
    # The server shares this process, so only the client's clock can be moved.
    monkeypatch.setattr("keepwell.remote.transport.time", Mock(strftime=lambda form: "+1100"))
    assert "2026-03-02" in mem.context("when do we release?").text
    assert "2026-03-01" in mem.context("when do we release?", timezone="UTC").text
