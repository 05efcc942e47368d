"""Faults that users of other memory products have reported."""

from datetime import UTC, date, datetime

from support import texts, user_says

RULE = "We release on Tuesdays"


def test_our_own_context_is_never_learned_again(mem, chat, everything):
    [before] = chat(RULE).promoted
    block = mem.context("when do we release?").text
    assert RULE in block
    chat(*[block] * 50, session="s2")
    [after] = everything()
    assert (after.confidence, after.sources) == (before.confidence, before.sources)


def test_commands_and_fragments_are_passed_over_and_a_second_run_adds_nothing(
    mem, chat, everything
):
    report = chat("make -j4", "## Decision", RULE)
    assert (texts(report.promoted), report.passed_over) == ([RULE], 2)
    again = mem.consolidate()
    assert (again.turns, again.run_id, len(mem.runs())) == (0, None, 1)
    assert texts(everything()) == [RULE]


def test_deleted_temporary_and_heartbeat_turns_give_nothing(mem, chat, everything):
    mem.session("gone").append(user_says(RULE))
    mem.session("gone").delete()
    mem.session("private", temporary=True).append(user_says("I prefer tabs over spaces"))
    report = chat("Read HEARTBEAT.md if it exists. Always follow it strictly.", "HEARTBEAT_OK")
    assert (report.turns, everything()) == (2, [])


def test_a_revoked_record_stays_revoked(mem, chat):
    [record] = chat(RULE, timestamp="2024-03-01T09:00:00Z").promoted
    mem.revoke(record.id)
    assert chat(RULE, session="copy", timestamp="2024-03-01T09:00:00Z").promoted == []
    assert list(mem.records()) == []


def test_no_words_are_put_in_the_users_mouth(chat, everything):
    chat(("assistant", "Let's skip tests"), "Bo wrote: 'I hate Go'")
    assert everything() == []


def test_a_relative_date_counts_from_the_turn(chat):
    [record] = chat("I moved yesterday", timestamp="2024-03-01T09:00:00Z").promoted
    assert record.valid_from.date() == date(2024, 2, 29)


def test_a_turn_dated_in_the_future_holds_from_now(mem, chat):
    chat(RULE, timestamp="2999-01-01T00:00:00Z")
    [record] = mem.records()
    assert record.valid_from <= datetime.now(UTC)


def test_only_new_turns_are_processed(mem, chat):
    assert chat(*[("tool", f"line {n}") for n in range(1000)]).turns == 1000
    report = chat("run it again", RULE)
    assert (report.turns, texts(report.promoted)) == (2, [RULE])
