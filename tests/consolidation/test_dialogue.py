"""Corrections, accepted suggestions, lessons, changes of plan and summaries."""

import pytest

from keepwell import NotFound

from support import texts, user_says

ASKED = ("when do we release?", ("assistant", "You release on Tuesdays."))


def test_thats_wrong_flags_the_record_behind_the_answer_and_no_other(mem, chat):
    wrong = mem.remember("We release on Tuesdays").record
    other = mem.remember("Standup is on Tuesdays").record
    assert [record.id for record in chat(*ASKED, "that's wrong").flagged] == [wrong.id]
    assert (mem.get(wrong.id).status, mem.get(other.id).status) == ("conflicted", "active")


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("that's wrong, we release on thursdays", "we release on thursdays"),
        ("No. We release on Thursdays now.", "We release on Thursdays now."),
        ("no thats wrong its Thursdays", "We release on Thursdays"),
        ("nope, Fridays not Tuesdays", "We release on Fridays"),
        ("wrong. thursdays", "We release on thursdays"),
        ("ur wrong, on fridays", "We release on fridays"),
    ],
)
def test_the_right_value_replaces_the_wrong_one(mem, chat, reply, right):
    wrong = mem.remember("We release on Tuesdays", kind="process", key="release-day").record
    chat(*ASKED, reply)
    [record] = mem.records()
    assert (record.text, record.key, record.supersedes) == (right, "release-day", (wrong.id,))


def test_a_bare_name_replaces_the_part_that_was_asked_for(mem, chat):
    mem.remember("The staging database is Postgres")
    answer = ("assistant", "Staging runs on Postgres.")
    chat("which database is staging on?", answer, "that's wrong, it's MySQL")
    assert texts(mem.records()) == ["The staging database is MySQL"]


def test_the_right_value_may_come_a_turn_later(mem, chat):
    mem.remember("We release on Tuesdays")
    chat(*ASKED, "that's wrong")
    chat(("assistant", "Sorry. Which day is it?"), "it's Thursdays")
    assert [(r.text, r.status) for r in mem.records()] == [("We release on Thursdays", "active")]


def test_an_objection_to_something_else_touches_nothing(mem, chat):
    record = mem.remember("We release on Tuesdays").record
    chat("what is 7 times 8?", ("assistant", "It is 54."), "that's wrong, it's 56")
    chat(*ASKED, "no, just run the tests", session="s2")
    assert mem.get(record.id) == record


def test_a_value_in_a_remark_on_something_else_corrects_nothing(mem, chat):
    record = mem.remember("We release on Tuesdays").record
    for remark in ("actually im off friday", "no meetings friday", "no thanks"):
        chat(*ASKED, remark, session=remark)
    assert mem.get(record.id) == record


def test_a_rule_said_in_jest_is_taken_back(mem, chat):
    assert chat("always use tabs in this repo", ("assistant", "Noted."), "jk").withdrawn
    assert list(mem.records()) == []


@pytest.mark.parametrize(
    ("reply", "proposals"),
    [("ya sounds good", 1), ("yes do that and then fix the tests", 1), ("ok, why?", 0)],
)
def test_a_casual_yes_accepts_and_a_doubt_does_not(chat, reply, proposals):
    offer = ("assistant", "I suggest we use Alembic for all migrations.")
    assert len(chat(offer, reply).proposed) == proposals


def test_an_accepted_suggestion_is_a_proposal_that_lapses(mem, chat):
    offer = ("assistant", "Both would work. I suggest we use Alembic for all migrations.")
    [proposal] = chat(offer, "yes, sounds good").proposed
    assert "use Alembic" in proposal.text
    assert (proposal.origin, len(proposal.sources)) == ("model-inferred", 2)
    assert proposal.expires_at is not None
    assert list(mem.records()) == []


def test_a_refused_suggestion_and_a_yes_to_a_next_step_are_not(chat):
    report = chat(
        ("assistant", "I suggest we use Alembic for all migrations."),
        "ok, but not Alembic",
        ("assistant", "Shall I run the tests now?"),
        "yes",
    )
    assert report.proposed == []


def test_a_lesson_is_proposed_only_after_a_failure(chat):
    lesson = ("assistant", "Next time I will run the migrations before seeding the database.")
    assert chat(("tool", "ok"), lesson).proposed == []
    [proposal] = chat(("tool", "ERROR: no such table"), lesson, session="s2").proposed
    assert (proposal.kind, proposal.origin) == ("lesson", "model-inferred")


@pytest.mark.parametrize(
    "change",
    [
        "actually scrap that",
        "forget redis, we'll poll the table",
        "no, don't use redis after all",
        "actually let's use postgres for the queue",
    ],
)
def test_a_rejected_plan_does_not_come_back_and_its_summary_goes_stale(mem, chat, change):
    chat("don't touch the public pages", ("assistant", "Understood."))
    chat("let's use redis for the queue", ("summary", "Plan: build the queue on Redis."))
    [summary] = mem.summaries("s1")
    assert (summary.covers, summary.stale) == (("m1", "m2", "m3"), False)
    assert "redis for the queue" in mem.context(session="s1").text

    chat(change)
    [summary] = mem.summaries("s1")
    assert (summary.stale, summary.reversed_by) == (True, "m5")
    for text in (mem.context("the queue", session="s1").text, mem.summarize("s1").text):
        assert "public pages" in text
        assert "redis for the queue" not in text
        assert "queue on Redis" not in text


def test_a_local_exception_ends_no_lasting_decision(mem, chat):
    [decision] = chat("we decided to use postgres for the event store").promoted
    chat("don't use postgres for this test", "don't use postgres for the cache")
    assert mem.get(decision.id).holds


def test_a_choice_of_tool_lasts_and_revoking_it_clears_the_working_state(mem, chat):
    [decision] = chat("let's use postgres for the database").promoted
    assert decision.kind == "decision"
    assert decision.text in mem.context(session="s1").text
    mem.revoke(decision.id)
    assert mem.context(session="s1").text == ""


def test_undoing_the_run_brings_the_plan_and_its_summary_back(mem, chat):
    chat("let's use redis for the queue", ("summary", "Plan: build the queue on Redis."))
    mem.undo(chat("scrap that").run_id)
    assert not mem.summaries("s1")[0].stale
    assert "redis for the queue" in mem.context(session="s1").text


def test_our_summary_names_its_turns_and_is_never_a_source(mem, chat, everything):
    chat("We release on Tuesdays", ("summary", "They also like Cobol."))
    summary = mem.summarize("s1")
    assert summary.covers == ("m1",)
    assert "Tuesdays" in summary.text
    assert "Cobol" not in summary.text
    before = everything()
    chat(summary.text, session="s2")
    assert everything() == before


def test_a_temporary_session_has_no_summary(mem):
    mem.session("private", temporary=True).append(user_says("We release on Tuesdays"))
    with pytest.raises(NotFound):
        mem.summarize("private")
