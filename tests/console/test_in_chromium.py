"""The main paths in a real browser, against a real server."""

import os
import runpy
import shutil
import subprocess
import sys
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.applications import Starlette
from starlette.routing import Mount

import keepwell
from keepwell.console import one_time_link
from keepwell.http import create_app, in_background

from support import ROOT, texts, user_says

PATIENCE_MS = 60_000
ONE_SITE = pytest.mark.parametrize("served", ["admin"], indirect=True)
MARKUP = """</textarea></pre>"'><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"""


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("KEEPWELL_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def tab(browser):
    """Fails the test on a script error, or on anything that the page's policy had to block."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        tab, problems = context.new_page(), []
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("console", lambda line: line.type == "error" and problems.append(line.text))
        yield tab
    assert problems == []


@pytest.fixture(params=["an admin on the embedded store", "a user behind a team's prefix"])
def served(request, store, server, api_key):
    """The application to serve, its path, and the key to sign in with."""
    if "admin" in request.param:
        yield create_app(store), "", api_key
        return
    with keepwell.connect(server.url(), api_key=api_key) as team:
        yield create_app(team), "/memory", store.keys.create("app", user="ana").api_key


@pytest.fixture
def site(served, tab):
    app, prefix, _ = served
    with in_background(Starlette(routes=[Mount(prefix, app)])) as url:
        yield url + prefix
        tab.close()  # Before the server stops, since a page may still be fetching its icon.


@pytest.fixture
def go(tab, site, served):
    """Opens a page of the console, signed in as `keepwell ui` would."""
    app, _, key = served
    tab.request.get(site + one_time_link(app, key, "ana"))
    return lambda path: tab.goto(f"{site}/console{path}")


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def test_keepwell_ui_opens_the_users_memory_with_no_key_to_copy(tab, server, api_key, mem):
    mem.remember("We release on Tuesdays")
    settings = {"KEEPWELL_HOME": str(server.home.path), "KEEPWELL_API_KEY": api_key}
    # `echo` stands in for the browser that would be opened, and shows what it was given.
    settings |= {"KEEPWELL_USER": "ana", "BROWSER": "echo opened %s"}
    command = [sys.executable, "-m", "keepwell", "ui"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE) as ui:
        try:
            link = next(line for line in ui.stdout if line.startswith(b"http")).decode().strip()
            assert ui.stdout.readline().decode() == f"opened {link}\n"
            tab.goto(link)
            expect(tab.get_by_role("link", name="We release on Tuesdays")).to_be_visible()
            assert "ticket" not in tab.url
        finally:
            ui.terminate()


def test_a_rename_across_five_agents_is_searched_previewed_applied_and_undone(tab, go, store):
    agents = [store.scope(user="ana", agent=f"agent-{number}") for number in range(5)]
    for agent in agents:
        agent.remember("The project is called Heron", pinned=True)
    agents[0].blocks.create("notes", "Heron ships weekly")

    go("/")
    tab.keyboard.press("/")
    tab.keyboard.type("Heron\n")
    expect(tab.locator("mark")).to_have_count(6)
    tab.get_by_label("Scope").dispatch_event("pointerdown")
    tab.get_by_label("Scope").select_option("agent=agent-0")
    expect(tab.locator("mark")).to_have_count(2)
    tab.get_by_role("link", name="Rename this everywhere").click()
    tab.get_by_label("New name").fill("Kite")
    press(tab, "Preview")
    expect(tab.locator("ins")).to_have_text(["Kite"] * 6)
    assert "Kite" not in agents[0].context().text

    tab.get_by_role("button", name="Apply").dblclick()
    expect(tab.get_by_role("status")).to_contain_text("Renamed in 6 places")
    assert all("Heron" not in (text := a.context().text) and "Kite" in text for a in agents)
    press(tab, "Undo this run")
    expect(tab.get_by_role("status")).to_contain_text("6 changes reversed")
    assert all("Kite" not in (text := a.context().text) and "Heron" in text for a in agents)


def test_a_record_is_edited_pinned_confirmed_revoked_and_restored(tab, go, mem):
    id = mem.remember("We release on Tuesdays").record.id
    go(f"/records/{id}")
    tab.get_by_role("link", name="Edit").click()
    tab.get_by_label("Text").fill("We release on Fridays")
    press(tab, "Save")
    expect(tab.locator("#history ins")).to_have_text("Fridays")
    tab.get_by_label("Reason").press("Enter")  # It must not press any of the buttons beside it.
    for button, said, is_done in [
        ("Pin", "Pinned", lambda record: record.pinned),
        ("Confirm", "Confirmed", lambda record: record.last_validated_at > record.valid_from),
        ("Revoke", "Revoked", lambda record: record.stage == "revoked"),
        ("Restore", "Restored", lambda record: record.holds),
    ]:
        press(tab, button)
        expect(tab.get_by_role("status")).to_contain_text(said)
        assert is_done(mem.get(id))


def test_the_queue_is_approved_in_bulk_by_keyboard_and_that_can_be_undone(tab, go, mem):
    rules = ["Always lint first", "Never deploy on Fridays"]
    for rule in rules:
        mem.propose(rule, kind="instruction")
    go("/review")
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Space", "Tab", "Tab", "Enter"):
        tab.keyboard.press(key)  # Skip to the content, past two tabs, select all, approve.
    expect(tab.get_by_role("status")).to_contain_text("Approved 2 records")
    assert texts(mem.records()) == rules
    press(tab, "Undo")
    expect(tab.get_by_role("status")).to_contain_text("Undone")
    assert texts(mem.records(stage="proposed")) == rules


@ONE_SITE
def test_a_conflict_stands_side_by_side_and_one_click_settles_it(tab, go, store, disputed):
    older, newer = disputed("We release on Tuesdays", "We release on Fridays")
    go("/review/conflicts")
    left, right = (tab.get_by_role("link", name=r.text).bounding_box() for r in (older, newer))
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    tab.get_by_role("button", name="Keep this one").last.click()
    expect(tab.get_by_text("No conflicts")).to_be_visible()
    assert texts(store.scope(user="ana").inspect().records()) == [newer.text]


def test_suggestions_are_decided_from_the_home_page_by_keyboard(tab, go, mem):
    rules = ["Always lint first", "Never deploy on Fridays", "Always answer in Welsh"]
    for rule in rules:
        mem.propose(rule, kind="instruction")
    go("/")
    tab.keyboard.press("j")
    for key, said in [("a", "Approved 1"), ("r", "Rejected 1"), ("a", "Approved 1")]:
        with tab.expect_navigation():
            tab.keyboard.press(key)
        expect(tab.get_by_role("status")).to_contain_text(said)
    assert texts(mem.records()) == [rules[0], rules[2]]


def test_a_sentence_selected_in_a_conversation_is_remembered_with_its_source(tab, go, mem):
    session = mem.session("s")
    session.append(user_says("🙂 Thanks.\r\nThe staging host is\r\nosprey. Bye."))
    go(f"/turns/{session.turns()[0].id}")
    tab.evaluate("""() => {
        const text = document.querySelector("[data-turn]").firstChild;
        const [start, end] = [text.data.indexOf("The"), text.data.indexOf(" Bye")];
        getSelection().setBaseAndExtent(text, start, text, end);
    }""")
    press(tab, "Remember")
    expect(tab.locator("mark")).to_have_text("The staging host is osprey.")
    [record] = mem.records()
    assert (record.scope, record.sources[0].session_id) == (mem.scope, "s")


def test_junk_is_ticked_and_revoked_and_the_place_is_kept(tab, go, mem):
    mem.remember_many([f"Ticket {number} is junk" for number in range(25)])
    go("/memory?q=junk")
    tab.locator("[name=selected]").last.check()
    press(tab, "Revoke")
    expect(tab.get_by_role("status")).to_be_in_viewport()
    assert tab.evaluate("scrollY") > 500
    tab.get_by_label("Select all").check()
    press(tab, "Revoke")
    expect(tab.get_by_role("status")).to_contain_text("Revoked 24 records")
    assert list(mem.records()) == []


def test_an_end_user_signs_in_exports_and_erases_on_a_phone(tab, site, store, mem):
    mem.remember("We release on Tuesdays")
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(site)
    tab.get_by_label("API key").fill(store.keys.create("app", user="ana").api_key)
    press(tab, "Sign in")
    tab.get_by_role("link", name="Your data").click()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download").click()
    assert "We release on Tuesdays" in download.value.path().read_text()
    tab.get_by_label("To confirm").fill("ana")
    press(tab, "Erase for good")
    expect(tab.get_by_role("heading", name="Erased")).to_be_visible()
    assert list(mem.records()) == []


@ONE_SITE
def test_stored_text_stays_text_and_fits_a_phone_on_every_page(tab, go, store):
    text = f"{MARKUP} {'wide' * 40}"
    mem = store.scope(user=MARKUP, project=text)
    mem.session(text).append(user_says(text, name=text))
    [turn] = mem.session(text).turns()
    with mem.run(text) as run:
        sources = [turn.source(), {"url": "javascript:alert(1)"}]
        record = run.remember(text, key="k", sources=sources, metadata={MARKUP: text}).record
        block = run.blocks.create(text, text, description=text)
        run.edit(record.id, owner=text, reason=text)
    mem.propose(f"Not {text}", key="k")
    mem.recall(text)

    tab.set_viewport_size({"width": 360, "height": 740})
    query = {"user": MARKUP, "q": MARKUP, "old": "img", "new": "<b>", "project": text, "edit": 1}
    paths = ["/", "/users", "/review", "/rename", "/context", "/runs", "/audit", "/data"]
    paths += [
        "/journal",
        f"/records/{record.id}",
        f"/blocks/{block.id}",
        f"/turns/{turn.id}",
        f"/runs/{run.id}",
    ]
    for path in paths:
        go(f"{path}?{urlencode(query)}")
        assert "<script>alert(1)</script>{{7*7}}" in tab.inner_text("main"), path
        assert tab.locator("img, body script, [href^=javascript]").count() == 0, path
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path


@ONE_SITE
def test_the_console_follows_the_systems_light_or_dark(tab, go):
    def brightness(scheme):
        tab.emulate_media(color_scheme=scheme)
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    go("/")
    assert brightness("dark") < 50 < 200 < brightness("light")


def test_the_example_chatbot_remembers_each_user_until_they_delete_it(tab, store):
    build = runpy.run_path(str(ROOT / "examples/chatbot/app.py"))["build"]

    def enter(field, text):
        tab.get_by_label(field).fill(text)
        with tab.expect_response("**/v1/records"):
            tab.get_by_label(field).press("Enter")

    def is_warned(user):
        enter("Name", user)
        enter("Message", "Can I eat walnut cake?")
        return "allergic" in tab.get_by_role("log").inner_text()

    with in_background(build(store)) as url:
        tab.route("**/favicon.ico", lambda route: route.fulfill())
        tab.goto(url)
        enter("Name", "ana")
        enter("Message", "I'm allergic to walnuts.")
        assert (is_warned("bo"), is_warned("ana")) == (False, True)
        tab.get_by_role("listitem").get_by_role("button").click()
        expect(tab.get_by_role("listitem")).to_have_count(0)
        assert store.scope(user="ana").sessions()
        with tab.expect_response("**/v1/records"):
            tab.get_by_text("Delete all my data").click()
        assert store.scope(user="ana").sessions() == []
