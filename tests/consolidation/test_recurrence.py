"""What recurs, links, and what a deleted session leaves of them."""

from support import tables_holding

HABIT = "we should always keep our commits small and focused"
REWORDED = "we should always keep commits focused and small"


def test_a_suggestion_that_is_said_again_ranks_higher_and_still_waits(mem, chat):
    [first] = chat(HABIT).proposed
    chat(HABIT, session="s2")
    chat(REWORDED, session="s3")
    [suggestion] = mem.records(stage="proposed")
    assert {source.session_id for source in suggestion.sources} == {"s1", "s2", "s3"}
    assert suggestion.confidence > first.confidence
    assert list(mem.records()) == []


def test_a_lasting_form_that_the_classifier_doubts_is_suggested_once(chat):
    report = chat("The aim is fewer pages at night.")
    assert [one.text for one in report.proposed] == ["The aim is fewer pages at night."]
    assert report.promoted == []


def test_a_rejected_suggestion_is_not_made_again_from_old_turns(mem, chat):
    old = {"timestamp": "2024-01-01T00:00:00Z"}
    mem.reject(chat(HABIT, **old).proposed[0].id)
    assert chat(HABIT, session="s2", **old).proposed == []


def test_a_merged_suggestion_goes_with_the_session_that_worded_it(mem, chat, server):
    chat(habit := HABIT.replace("commits", "patches"))
    assert len(chat(REWORDED.replace("commits", "patches"), session="s2").proposed[0].sources) == 2
    mem.session("s1").delete()
    assert tables_holding(server.owner_url(), habit) == []


def test_opposite_suggestions_are_not_merged(mem, chat):
    chat("we should always use tabs in our commits")
    chat("we should always use spaces in our commits", session="s2")
    assert [len(record.sources) for record in mem.records(stage="proposed")] == [1, 1]


def test_records_on_one_subject_are_linked_both_ways(mem, chat):
    known = mem.remember("Billing stores its invoices in Postgres").record
    unrelated = mem.remember("I live in Porto").record
    [new] = chat("remember that billing sends invoices through postmark").promoted
    assert [(link.kind, link.other.id) for link in mem.links(known.id)] == [("related", new.id)]
    assert [link.other.id for link in mem.links(new.id)] == [known.id]
    assert mem.links(unrelated.id) == []


def test_a_deleted_session_leaves_nothing(mem, chat, server):
    chat(
        "We release on Smarchdays",
        "don't touch the Smarch pages",
        ("summary", "Smarch pages are off limits"),
        "scrap that",
        session="doomed",
    )
    mem.session("doomed").delete()
    assert tables_holding(server.owner_url(), "Smarch") == []
