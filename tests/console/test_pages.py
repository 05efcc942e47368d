import html
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import keepwell
from keepwell.console import charts, forms, highlighting

from support import texts, user_says

SECRET = "The staging password is hunter2-Xq81!"


def test_one_search_covers_every_layer_and_agent_and_each_filter_narrows_it(admin, store, mem):
    scout = store.scope(user="ana", agent="scout")
    scout.remember("Heron ships weekly", pinned=True)
    scout.blocks.create("notes", "Ask about Heron")
    mem.remember("Heron uses PostgreSQL", kind="decision")
    mem.propose("Always lint Heron first", kind="instruction")
    mem.revoke(mem.remember("Heron is written in Go").record.id)
    summary = {"role": "summary", "content": "They discussed Heron"}
    mem.session("s").append([*user_says("how is heron doing?"), summary])
    mem.remember("Bo owns the templates")
    marks = {
        "weekly",
        "Ask about",
        "PostgreSQL",
        "lint",
        "in Go",
        "discussed",
        "doing",
        "templates",
    }

    def found(**filters):
        words = admin.open("/", q="HERON", **filters).words
        return {mark for mark in marks if mark in words}

    assert found() == marks - {"in Go", "templates"}
    assert found(status="any") == marks - {"templates"}
    assert found(status="revoked") == {"in Go"}
    assert found(scope="agent=scout") == {"weekly", "Ask about"}
    assert found(kind="decision") == {"PostgreSQL"}
    assert found(origin="model-inferred") == {"lint"}
    assert found(layer="summary") == {"discussed"}
    assert "Show 1 ended record" in admin.open("/", q="heron").words
    assert "Nothing matches" in admin.open("/", q="heron", kind="lesson").words


def test_a_question_that_matches_no_words_gets_the_closest_in_meaning(admin, mem):
    mem.remember("We release on Tuesdays")
    mem.session("s").append(user_says("my cat is asleep"))
    assert (
        "Close in meaning We release on Tuesdays"
        in admin.open("/", q="which day do we ship?").words
    )
    assert mem.traces() == []


def test_a_long_list_is_paged_without_losing_its_search(admin, mem, monkeypatch):
    monkeypatch.setattr(forms, "PAGE_SIZE", 2)
    mem.session("s").append(user_says("note A", "note B", "note C", "other"))
    first = admin.open("/", q="note")
    second = admin.get(html.unescape(re.search(r'rel="next" href="([^"]+)"', first.text)[1]))
    assert sorted(re.findall(r"note</mark> (\w)", first.text + second.text)) == ["A", "B", "C"]
    assert 'rel="next"' not in second.text


def test_an_empty_store_says_how_to_begin(admin):
    assert "keepwell ingest" in admin.open("/").words
    assert "Nothing is waiting" in admin.open("/review").words


def test_a_record_shows_its_conversation_its_past_and_its_recalls(admin, mem):
    session = mem.session("s")
    session.append(user_says("what is left?", "Fine. We release on Tuesdays.", "thanks"))
    old = mem.remember("We release on Mondays", key="day").record
    source = session.turns()[1].source((6, 29))
    record = mem.remember("We release on Tuesdays.", key="day", sources=[source]).record
    mem.edit(record.id, text="We release on Fridays.", reason="the team moved it")
    mem.recall("which day do we ship?")

    page = admin.open(f"/records/{record.id}")
    assert "Fine. <mark>We release on Tuesdays.</mark>" in page.text
    assert "on <del>Tuesdays</del><ins>Fridays</ins>." in page.text
    for words in ("what is left?", "thanks", "Replaced We release on Mondays", "team moved it"):
        assert words in page.words
    assert re.search(r"which day do we ship\?.*Ranked \d of \d", page.words)
    assert "Replaced by We release on Fridays." in admin.open(f"/records/{old.id}").words


def test_a_refused_or_outdated_edit_changes_nothing_and_keeps_what_was_typed(admin, mem):
    record = mem.remember("We release on Tuesdays").record
    path = f"/records/{record.id}/edit"
    refused = admin.submit(path, revision=record.revision, text=SECRET)
    assert (refused.status_code, SECRET in refused.words) == (422, True)
    mem.edit(record.id, text="We release on Mondays")
    late = admin.submit(path, revision=record.revision, text="We release on Fridays")
    assert re.search("nothing was done.*TuesdaysMondays.*Fridays", late.words)
    assert texts(mem.records()) == ["We release on Mondays"]


def test_a_memory_is_added_to_the_scope_that_was_named(admin, mem):
    admin.submit("/records/new", text="Bo owns\r\nthe templates", project="kite", agent="")
    [record] = mem.records()
    assert (record.scope, record.origin, "\r" in record.text) == (mem.scope, "user-stated", False)


def test_a_block_is_edited_without_losing_an_agents_later_edit(admin, mem):
    block = mem.blocks.create("notes", "one")
    saved = admin.submit(f"/blocks/{block.id}", revision=block.revision, value="one\r\ntwo")
    assert "one<ins>\ntwo</ins>" in saved.text
    late = admin.submit(f"/blocks/{block.id}", revision=block.revision, value="three")
    assert re.search("has changed since.*two.*three", late.words)
    assert mem.blocks.get("notes").value == "one\ntwo"


def test_one_failure_in_a_bulk_action_is_reported_and_stops_no_other(admin, mem):
    rules = ("Always lint first", "Never deploy on Fridays")
    gone, fine = (mem.propose(rule, kind="instruction").record.id for rule in rules)
    mem.reject(gone)
    page = admin.submit("/review", decision="approve", selected=[gone, fine])
    assert "Approved 1 record. 1 failed" in page.words
    assert texts(mem.records()) == ["Never deploy on Fridays"]
    assert "Nothing is selected" in admin.submit("/review", decision="reject").words


def test_the_queue_shows_a_proposal_beside_what_it_would_replace(admin, mem):
    stated = mem.remember("We release on Tuesdays", key="day").record
    mem.propose("We release on Fridays", key="day")
    queue = admin.open("/review").words
    assert re.search(
        f"Fridays.*record {stated.id[:8]}\\W .*Would replace We release on Tues", queue
    )


def test_a_reviewer_sees_all_of_what_they_approve_and_that_it_is_a_pin(admin, mem):
    mem.propose(f"Always {'lint and test and ' * 40}then force-push", pinned=True)
    assert re.search(r"then force-push waiting\s*pinned", admin.open("/review").words)


@pytest.mark.parametrize(("verdict", "kept"), [("older", [0]), ("newer", [1]), ("both", [0, 1])])
def test_settling_a_conflict_keeps_the_chosen_side(admin, store, disputed, verdict, kept):
    sides = disputed("We release on Tuesdays", "We release on Fridays")
    assert "May contradict We release on Fridays" in admin.open(f"/records/{sides[0].id}").words
    [case] = re.findall(r'name="selected" value="([^"]+)"', admin.open("/review/conflicts").text)
    assert (
        "No conflicts" in admin.submit("/review/conflicts", decision=verdict, selected=case).words
    )
    in_force = store.scope(user="ana").inspect().records(status="active")
    assert texts(in_force) == [sides[side].text for side in kept]


def test_keeping_a_side_that_has_ended_meanwhile_does_not_lose_the_other(admin, store, disputed):
    older, newer = disputed("We release on Tuesdays", "We release on Fridays")
    everything = store.scope(user="ana").inspect()
    everything.revoke(newer.id)
    page = admin.submit("/review/conflicts", decision=f"newer:{older.id} {newer.id}")
    assert "no longer in force" in page.words
    assert everything.get(older.id).holds


def test_a_rename_says_what_it_leaves_alone_and_its_undo_what_has_changed_since(admin, mem):
    record = mem.remember("Heron ships weekly").record
    mem.remember("The heronry is by the lake")
    preview = admin.open("/rename", old="Heron", new="Kite")
    assert re.search("1 place will change.*Left alone The heronry", preview.words)
    receipt = admin.submit("/rename", old="Heron", new="Kite").url.path.removeprefix("/console")
    mem.edit(record.id, text="Kite ships daily")
    assert "It has changed since" in admin.submit(f"{receipt}/undo").words
    assert mem.get(record.id).text == "Kite ships daily"


def test_the_agent_view_is_the_exact_context_and_leaves_no_trace(admin, store, mem):
    mem.remember("Sign off as <Kite> & co", pinned=True)
    mem.remember("We release on Tuesdays")
    store.scope(user="ana", project="kite", agent="other").remember("We release by hand")
    asked = {"project": "kite", "agent": "scout", "prompt": "when do we release?"}
    scout = store.scope(user="ana", project="kite", agent="scout")
    context = scout.context(asked["prompt"], budget=300, trace=False)

    page = admin.open("/context", budget=300, **asked)
    assert html.unescape(re.search("<pre[^>]*>(.*)</pre>", page.text, re.S)[1]) == context.text
    assert f"{context.tokens} of 300 tokens" in page.words
    assert re.search("Kite> & co.*It is pinned.*Tuesdays.*bears on the prompt. Score", page.words)
    tight = admin.open("/context", budget=context.tokens - 1, **asked)
    assert re.search("Left out We release on Tuesdays.*budget", tight.words)
    assert "Raise the budget" in admin.open("/context", budget=1, **asked).words
    assert mem.inspect().traces() == []


def test_the_audit_lists_findings_and_shows_rights_to_an_admin(admin, signed_in, store, mem):
    mem.propose("Always lint first", kind="instruction")
    store.scope(user="bo").propose("Never deploy on Fridays", kind="instruction")
    own = admin.open("/audit").words
    assert re.search("Waiting low.*Always lint first.*Who may do what.*reviewer", own)
    assert "Fridays" not in own
    assert "Fridays" in admin.open("/audit", everyone=1).words
    assert "Who may do what" not in signed_in("reviewer").open("/audit").words


def test_the_charts_count_this_users_writes_refusals_and_recalls(admin, signed_in, store, mem):
    mem.remember("We release on Tuesdays")
    mem.remember("Bo owns the templates")
    store.scope(user="bo").remember("I keep bees")
    with pytest.raises(keepwell.PolicyError):
        mem.remember(SECRET)
    for _ in range(3):
        mem.recall("release")
    page = admin.open("/activity")
    for chart in ("Writes by day: 2 in", "Refusals by day: 1 in", "Recalls by duration: 3 in"):
        assert chart in page.text
    assert "this server" in page.words
    assert "this server" not in signed_in("admin", user="ana").open("/activity").words


def test_a_chart_puts_each_value_in_its_day_or_bucket():
    today = datetime.now(UTC).date()
    chart = charts.per_day({"a": Counter(today - timedelta(days) for days in (2, 2, 2, 3, 45))})
    assert ([total for total in chart.totals if total], chart.top) == ([1, 3], 4)
    assert charts.bucketed([0.1, 0.11, 0.2], [0.1, 1]) == [(0.1, 1), (1, 2)]


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("/records/nonsense", {}),
        ("/turns/nonsense", {}),
        ("/blocks/nonsense", {}),
        ("/runs/%00", {}),
        ("/", {"page": "x"}),
        ("/", {"user": " "}),
        ("/", {"q": "x" * 2000}),
        ("/context", {"budget": -1}),
    ],
)
def test_a_bad_address_gets_a_page_that_explains(admin, path, query):
    page = admin.open(path, **query)
    assert page.status_code in (400, 404)
    assert 'role="alert"' in page.text


@given(st.text("ab .\n", max_size=30), st.text("ab .\n", max_size=30))
def test_a_diff_holds_both_texts_whole(before, after):
    pieces = highlighting.diff(before, after)
    assert "".join(text for text, tag in pieces if tag != "ins") == before
    assert "".join(text for text, tag in pieces if tag != "del") == after


def test_a_match_deep_in_a_long_turn_is_what_gets_shown():
    pieces = highlighting.marked("x" * 5000 + " (Heron) " + "y" * 5000, "(heron)", limit=90)
    assert [text for text, tag in pieces if tag] == ["(Heron)"]
    assert sum(len(text) for text, _ in pieces) == 92


def test_the_home_page_shows_what_was_kept_suggested_and_done(admin, store, mem):
    mem.remember("We release on Tuesdays")
    mem.propose("Always lint first", kind="instruction")
    mem.session("a").append(user_says("Fix the rounding", agent="codex"))
    store.scope(user="ana", project="maps").session("b").append(user_says("Draw the coast"))
    words = admin.open("/").words
    assert re.search("Suggestions.*lint.*Newly kept.*Tuesdays.*Journal.*coast.*rounding", words)
    for scope, shown in [("agent=codex", ["rounding"]), ("project=maps", ["coast"])]:
        assert re.findall("rounding|coast", admin.open("/journal", scope=scope).words) == shown


def test_a_conversation_is_read_whole_with_what_was_kept_and_injected(admin, mem):
    mem.remember("The staging database is called osprey")
    prompt, long = "What is the staging database called?", "word " * 400 + "end"
    mem.context(prompt, session="s")
    session = mem.session("s")
    session.append(user_says(prompt, "Fine. From now on, always use pnpm.", long))
    mem.consolidate()
    session.append(user_says(*(f"line {number}." for number in range(120))), encode=False)

    page = admin.follow(admin.open("/journal"), prompt)
    assert re.search("called. Injected with this prompt .*osprey.*pnpm. Kept", page.words)
    assert re.search("Fine. .*<mark>[^<]*always use pnpm", page.text)
    assert long in page.words
    assert re.search("Turns 101 to 123 of 123.*line 119", admin.follow(page, "Next").words)


def test_the_agent_view_names_an_ended_record_and_takes_a_long_prompt(admin, mem):
    mem.remember("We release on Mondays", key="day")
    mem.remember("We release on Tuesdays", key="day")
    form = admin.open("/context", project="kite")
    page = admin.press(form, "Show", prompt="When do we release?")
    assert re.search("Left out We release on Mondays.*Superseded", page.words)
    assert admin.press(form, "Show", prompt="When do we release? " * 5000).status_code == 200


@pytest.mark.parametrize("role", ["admin", "app"])
def test_activity_counts_all_of_a_users_writes_and_refusals_and_no_others(
    signed_in, store, mem, role
):
    record = mem.remember("We release on Tuesdays").record
    mem.remember("The office is in Leeds", within=["project"])
    store.scope(user="bo").remember("The canteen shuts at three", within=keepwell.GLOBAL)
    for refused in (
        lambda: mem.edit(record.id, text=SECRET),
        lambda: mem.blocks.create("notes", SECRET),
        lambda: mem.correct("Tuesdays", SECRET, apply=True),
    ):
        with pytest.raises(keepwell.PolicyError):
            refused()
    visitor = signed_in(role, user="ana")
    page = visitor.open("/activity")
    assert re.search("2 new records.*3 writes refused.*project kite", page.words)
    assert "[forbidden]" in visitor.follow(page, "policy 1").words


def test_confirming_a_record_settles_its_lack_of_a_source(admin, mem):
    mem.propose("The build takes ten minutes")
    audit = admin.open("/audit")
    assert "No source" in audit.words
    admin.press(admin.follow(audit, "ten minutes"), "Confirm")
    assert "No findings" in admin.open("/audit").words
