import re

import pytest
from fastapi.testclient import TestClient

import keepwell
from keepwell.admin.archive import import_file
from keepwell.console import one_time_link, sessions
from keepwell.http import create_app

from support import tables_holding, texts, user_says

PAGES = ["/", "/review", "/review/conflicts", "/rename", "/context", "/runs", "/audit"]
PAGES += ["/activity", "/data", "/users", "/records/new", "/memory", "/journal", "/policy"]


def test_a_stranger_is_sent_to_sign_in_from_every_page(stranger, mem):
    record = mem.remember("We release on Tuesdays").record
    for path in [*PAGES, "/data/export", f"/records/{record.id}"]:
        assert stranger.open(path).url.path == "/console/sign-in", path
    assert stranger.get("/").url.path == "/console/sign-in"
    assert stranger.submit(f"/records/{record.id}/revoke").url.path == "/console/sign-in"
    assert mem.get(record.id).holds


def test_signing_in_returns_to_the_page_asked_for_but_never_leaves_the_console(stranger, api_key):
    asked = stranger.open("/runs").url.params["next"]
    assert stranger.submit("/sign-in", api_key=api_key, next=asked).url.path == "/console/runs"
    for elsewhere in ("//localhost/healthz", "http://localhost/healthz", "/healthz"):
        landed = stranger.submit("/sign-in", api_key=api_key, next=elsewhere)
        assert landed.url.path == "/console/users"


def test_a_wrong_key_or_one_that_reads_nothing_is_told_why(stranger, store):
    assert "unknown, expired or revoked" in stranger.submit("/sign-in", api_key="kw_1_no").words
    worker = store.keys.create("worker").api_key
    assert "may not read memory" in stranger.submit("/sign-in", api_key=worker).words
    assert stranger.open("/").url.path == "/console/sign-in"


def test_the_cookie_is_closed_to_scripts_and_does_not_show_the_key(stranger, api_key):
    form = {"form_token": stranger.token(), "api_key": api_key}
    behind_tls = {"X-Forwarded-Proto": "https"}
    response = stranger.post(
        "/console/sign-in", data=form, headers=behind_tls, follow_redirects=False
    )
    cookie = response.headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure", "Path=/console"} <= set(cookie.split("; "))
    assert api_key not in cookie


def test_a_sign_in_holds_on_another_server(admin, server, api_key, mem):
    mem.remember("We release on Tuesdays")
    with keepwell.connect(home=server.home.path, api_key=api_key) as same_database:
        other = TestClient(create_app(same_database), "http://localhost", cookies=admin.cookies)
        assert "Tuesdays" in other.get("/console/?user=ana").text


def test_servers_under_different_keys_share_sign_ins_through_a_secret(
    stranger, store, as_role, api_key, monkeypatch
):
    def is_let_in_by_second(first):
        first.submit("/sign-in", api_key=api_key)
        second = TestClient(create_app(as_role("worker")), first.base_url, cookies=first.cookies)
        return second.get("/console/?user=ana").url.path == "/console/"

    assert not is_let_in_by_second(stranger)
    monkeypatch.setenv("KEEPWELL_CONSOLE_SECRET", "0123456789abcdef" * 2)
    assert is_let_in_by_second(type(stranger)(create_app(store)))
    monkeypatch.setenv("KEEPWELL_CONSOLE_SECRET", "short")
    with pytest.raises(keepwell.InvalidInput, match="32 characters"):
        create_app(store)


def test_a_sign_in_ends_on_sign_out_on_revocation_and_with_age(signed_in, store, monkeypatch):
    leaver, revoked, idle = signed_in("admin"), signed_in("admin"), signed_in("admin")
    leaver.submit("/sign-out")
    assert leaver.open("/").url.path == "/console/sign-in"
    store.keys.revoke(revoked.key.id)
    assert "expired or been revoked" in revoked.open("/").words
    assert idle.open("/").url.path == "/console/"
    monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
    assert idle.open("/").url.path == "/console/sign-in"


def test_a_one_time_link_works_once_and_not_for_long(app, stranger, api_key, mem, monkeypatch):
    mem.remember("We release on Tuesdays")
    link = one_time_link(app, api_key, "ana")
    assert api_key not in link
    assert "Tuesdays" in stranger.get(link).text
    assert TestClient(app, "http://localhost").get(link).status_code == 403
    monkeypatch.setattr(sessions, "TICKET_SECONDS", 0)
    late = one_time_link(app, api_key, "ana")
    assert TestClient(app, "http://localhost").get(late).status_code == 403


def test_no_form_works_without_its_token_or_from_another_site(app, admin, signed_in, mem):
    record = mem.remember("We release on Tuesdays").record
    [console] = [route.app for route in app.routes if getattr(route, "path", "") == "/console"][-1:]
    paths = [path for path, methods in console.openapi()["paths"].items() if "post" in methods]
    assert len(paths) >= 12
    good, anothers = {"form_token": admin.token()}, {"form_token": signed_in("app").token()}
    for path in paths:
        url = f"/console{path.format(id=record.id, action='revoke')}?user=ana"
        for form, headers in [
            ({}, {}),
            (anothers, {}),
            ({"form_token": "é"}, {}),
            (good, {"Origin": "http://localhost:1"}),
            (good, {"Sec-Fetch-Site": "same-site"}),
        ]:
            response = admin.post(url, data={**form, "name": "ana"}, headers=headers)
            assert response.status_code == 403, (path, form, headers)
            assert "nothing was changed" in response.text
    assert mem.get(record.id).holds


def test_pages_load_nothing_from_elsewhere_and_are_not_cached(admin):
    for path in [*PAGES, "/no-such-page"]:
        page = admin.open(path)
        assert page.status_code == (404 if path == "/no-such-page" else 200), path
        assert page.headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in page.headers["content-security-policy"]
        assert page.headers["cache-control"] == "no-store"
        addresses = re.findall(r'(?:src|href|action)="([^"]*)"', page.text)
        assert {address[:9] for address in addresses} <= {"/console/", "#main"}


def test_the_console_refuses_an_unknown_host_and_stays_out_of_the_schema(admin):
    assert admin.get("/console/sign-in", headers={"Host": "other.invalid"}).is_client_error
    assert not [path for path in admin.get("/openapi.json").json()["paths"] if "console" in path]


def test_a_visitor_has_only_the_rights_of_their_own_key(signed_in, store, mem):
    record = store.scope(user="ana").remember("We release on Tuesdays").record
    mem.remember("Bo owns the templates")
    agent = signed_in("agent")
    assert "Tuesdays" in agent.open("/").words
    assert "templates" not in agent.open("/").words
    assert "Revoke" not in agent.open(f"/records/{record.id}").words
    assert agent.submit(f"/records/{record.id}/revoke").status_code == 403
    assert agent.submit("/data/erase", name="ana").status_code == 403
    assert mem.get(record.id).holds


@pytest.mark.parametrize("role", ["agent", "app", "reviewer"])
def test_every_page_opens_for_every_role_that_reads(signed_in, store, role):
    memory = store.scope(user="ana")
    with memory.run() as run:
        record = run.remember("We release on Tuesdays", key="day").record
        waiting = run.propose("We release on Fridays", key="day").record
    visitor = signed_in(role)
    for path in [*PAGES, f"/records/{record.id}", f"/records/{waiting.id}", f"/runs/{run.id}"]:
        assert visitor.open(path).status_code == 200, path


def test_an_admin_picks_from_the_users_and_an_app_names_one(admin, signed_in, store):
    for user in ("ana", "bo"):
        store.scope(user=user).remember("We release on Tuesdays")
    assert admin.open("/", user="").words.endswith("ana bo")
    assert "cannot list users" in signed_in("app").open("/", user="").words


def test_an_end_user_sees_their_own_memory_and_no_one_elses(signed_in, store, mem):
    mem.remember("We release on Tuesdays")
    theirs = store.scope(user="bo").remember("I keep bees").record
    ana = signed_in("app", user="ana")
    home = ana.open("/", user="")
    assert "Your memory" in home.words
    assert "Tuesdays" in home.words
    assert "/console/users" not in home.text
    assert ana.open("/", user="bo").status_code == 403
    assert ana.open("/audit", everyone=1).status_code == 403
    assert ana.open(f"/records/{theirs.id}").status_code == 404
    assert ana.submit(f"/records/{theirs.id}/revoke").status_code == 404
    assert ana.submit("/data/erase", user="bo", name="bo").status_code == 403
    assert "bees" not in ana.open("/data/export").text


def test_an_end_user_can_export_pause_and_erase(signed_in, store, mem, server):
    mem.remember("My cat is called Zambezia")
    store.scope(user="bo").remember("I keep bees")
    ana = signed_in("app", user="ana")
    assert "My cat is called Zambezia" in ana.open("/data/export").text

    ana.submit("/data/capture", paused="True")
    assert "Capture is paused" in ana.open("/").words
    with pytest.raises(keepwell.PolicyError):
        mem.session("s").append(user_says("Hello"))
    ana.submit("/data/capture", paused="False")
    assert mem.session("s").append(user_says("Hello")).added == 1

    assert "nothing was erased" in ana.submit("/data/erase", name="anna").words
    assert "1 record, 0 blocks and 1 turn" in ana.submit("/data/erase", name="ana").words
    assert tables_holding(server.owner_url(), "Zambezia") == []
    assert texts(store.scope(user="bo").records()) == ["I keep bees"]


def test_a_key_that_cannot_see_everything_says_so(signed_in, mem):
    mem.remember("We release on Tuesdays")
    assert "only what applies to all projects" in signed_in("agent", user="ana").open("/").words
    assert "only what applies" not in signed_in("app", user="ana").open("/").words


def test_a_reviewer_gets_neither_a_download_nor_the_audit_of_everyone(signed_in, mem):
    mem.remember("We release on Tuesdays")
    reviewer = signed_in("reviewer")
    assert "Download" not in reviewer.open("/data").words
    assert reviewer.open("/data/export").status_code == 403
    assert reviewer.open("/audit", everyone=1).status_code == 403


@pytest.mark.parametrize("name", ["Bob", "bob "])
def test_a_name_that_is_nearly_a_users_is_neither_paused_nor_erased(admin, store, name):
    store.scope(user="bob").remember("I keep bees")
    assert "Nothing is stored under the name" in admin.open("/data", user=name).words
    for path, fields in [("/data/capture", {"paused": True}), ("/data/erase", {"name": name})]:
        assert "nothing was done" in admin.submit(path, user=name, **fields).words
    assert not store.scope(user=name).capture_paused()


@pytest.mark.parametrize("role", ["admin", "app"])
def test_a_download_holds_what_erasure_deletes_and_imports_elsewhere(
    signed_in, store, mem, homes, tmp_path, role
):
    mem.remember("We release on Tuesdays")
    mem.remember("The office is in Leeds", within=["project"])
    mem.blocks.create("notes", "first draft")
    mem.blocks.rewrite("notes", "second draft")
    store.scope(user="bo", project="kite").remember("Bo keeps bees", within=["project"])
    download = signed_in(role, user="ana").open("/data/export").text
    assert "bees" not in download

    (file := tmp_path / "ana.jsonl").write_text(download)
    import_file(file, home=homes / "other")
    with keepwell.connect(home=homes / "other") as other:
        moved = other.scope(user="ana", project="kite")
        assert texts(moved.records()) == ["We release on Tuesdays", "The office is in Leeds"]
        assert moved.blocks.history("notes")[0].after == "first draft"
