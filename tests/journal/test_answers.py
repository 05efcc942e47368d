"""Questions about work and time are answered from the journal."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from transcripts import Transcript, refund_work

from keepwell import InvalidInput
from keepwell.language.work import error_lines

from support import texts, user_says


@pytest.fixture
def worked(store, mem, tmp_path):
    refund_work().ingest(store, tmp_path)
    later = Transcript("s2", 2).user("Tidy up the wording of the login page").edit("login.html")
    later.user("Invoices need the VAT number, by law").edit("src/invoice.py").reply("Added it.")
    later.ingest(store, tmp_path)
    return mem


def test_recall_and_context_answer_questions_about_work(worked):
    for question, wanted, unwanted in [
        ("where did we leave off?", "invoice.py", "billing.py"),
        ("What were we working on last time", "invoice.py", "billing.py"),
        ("what did we do on 1 March 2026?", "billing.py", "invoice.py"),
        ("what's left?", "Document the rounding", "billing.py"),
        ("when did we last change `billing.py`, and why?", "a cent off", "VAT"),
        ("why did we touch src/invoice.py?", "the VAT number", "login.html"),
    ]:
        entries = [hit for hit in worked.recall(question) if hit.role == "summary"]
        for answer in (" ".join(texts(entries)), worked.context(question).text):
            assert wanted in answer, question
            assert unwanted not in answer, question


def test_the_journal_keeps_out_of_other_prompts_layers_and_projects(store, worked):
    for prompt in ("change billing.py", "what's left of the logo?", "continue where you left off"):
        assert all(hit.role != "summary" for hit in worked.recall(prompt))
    assert worked.recall("where did we leave off?", layers=["semantic"]) == []
    assert store.scope(user="ana", project="other").recall("where did we leave off?") == []
    assert len(worked.recall("what did we do in March 2026?", limit=1)) == 1


def test_an_answer_from_the_journal_leaves_a_trace(worked):
    entry, *_ = worked.recall("where did we leave off?")
    assert worked.traces()[0].hits[0].id == entry.id


def test_yesterday_is_the_askers_yesterday(store, mem, tmp_path):
    zone = ZoneInfo("Pacific/Kiritimati")  # Fourteen hours ahead, so UTC gives both the same day.
    midnight = datetime.combine(datetime.now(zone).date() - timedelta(1), time(), zone)
    for name, hours in (("before", -1), ("during", 1)):
        work = Transcript(name)
        work.start = (midnight + timedelta(hours=hours)).astimezone(UTC)
        work.user("Tidy this up a bit").edit(f"{name}.py").ingest(store, tmp_path)

    [hit] = mem.context("what did we do yesterday?", timezone=zone.key).hits

    assert "during.py" in hit.text
    assert f"{midnight:%Y-%m-%d}" in hit.text
    assert mem.context("what did we do yesterday?", timezone="+14:00").hits == [hit]
    for unknown in ("Mars", "+99:00"):
        with pytest.raises(InvalidInput, match="Europe/Paris"):
            mem.recall("what did we do yesterday?", timezone=unknown)


def test_a_todo_that_a_later_conversation_finished_is_not_left(store, worked, tmp_path):
    assert "Document the rounding" in worked.context("what's left?", handoff=False).text
    done = [{"content": "Document the rounding", "status": "completed"}]
    later = Transcript("s3", 3).user("Write the docs page").tool("TodoWrite", todos=done)
    later.edit("docs/refunds.md").reply("Written.").ingest(store, tmp_path)
    assert "Document the rounding" not in worked.context("what's left?", handoff=False).text


def test_an_error_that_was_seen_before_brings_what_fixed_it(worked):
    worked.session("s3").append(user_says("It fails with KeyError: 'tax' in order_total, fix it"))

    [hit] = worked.context(
        "Again:\n  File \"b.py\", line 9\nKeyError: 'cents' in refund_total"
    ).hits

    assert "passed after changing money.py" in hit.text
    assert worked.context("KeyError: 'tax' in invoice_total").hits == []


def test_an_error_that_was_pasted_before_brings_what_was_changed(store, mem, tmp_path):
    error = "TypeError: Cannot read properties of undefined (reading 'sku')"
    work = Transcript().user(f"fix this\n{error}").edit("cart.js").reply("The cart was empty.")
    work.user("Now restyle the page footer").edit("footer.css").ingest(store, tmp_path)

    [hit] = mem.context(f"Uncaught {error}\n    at cart.js:12").hits

    assert "cart.js" in hit.text
    assert "The cart was empty" in hit.text
    assert "footer" not in hit.text


def test_a_question_about_bans_gets_the_bans(mem):
    bans = ["Never force-push to main", "Don't edit generated files"]
    for rule in [*bans, "Always answer in British English"]:
        mem.remember(rule, kind="instruction")
    mem.session("s").append(user_says("I told Bo what to do", "Never touch the vendor folder"))

    found = texts(mem.recall("what have I told you never to do?", limit=3))

    assert set(found) == {*bans, "Never touch the vendor folder"}


def test_a_last_conversation_with_no_tools_is_where_we_left_off(store, worked, tmp_path):
    Transcript("s3", 3).user("Should refunds go through Stripe?").reply("Yes.").ingest(
        store, tmp_path
    )
    answer = worked.context("where did we leave off?").text
    assert "Stripe" in answer
    assert "invoice.py" in answer


def test_a_short_error_counts_if_it_names_its_subject():
    assert error_lines("KeyError: 'user_id'\nError: failed") == ["KeyError: 'user_id'"]


def test_a_record_is_dated_in_the_askers_zone(mem):
    mem.remember("We release on Tuesdays", valid_from="2026-03-01T23:30Z")
    assert "[2026-03-02," in mem.context("when do we release?", timezone="Asia/Tokyo").text
