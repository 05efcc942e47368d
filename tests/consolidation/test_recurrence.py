"""What recurs, links, and what a deleted session leaves of them."""

from support import tables_holding, texts

HABIT = "keep commits small and focused"
REWORDED = "keep your commits focused and small please"


def test_what_recurs_across_sessions_is_proposed_and_never_more(mem, chat):
    assert texts(chat(HABIT, HABIT).observed) == [HABIT]
    assert list(mem.records(stage="proposed")) == []
    for session in ("s2", "s3", "s4"):
        chat(HABIT, session=session)
    [proposal] = mem.records(stage="proposed")
    assert {source.session_id for source in proposal.sources} == {"s1", "s2", "s3", "s4"}
    assert list(mem.records()) == []


def test_a_rejected_pattern_is_not_proposed_again_from_old_turns(mem, chat):
    old = {"timestamp": "2024-01-01T00:00:00Z"}
    chat(HABIT, **old)
    mem.reject(chat(HABIT, session="s2", **old).proposed[0].id)
    assert chat(HABIT, session="s3", **old).proposed == []


def test_a_reworded_repeat_counts_and_goes_with_the_session_that_worded_it(mem, chat, server):
    [first] = chat(HABIT).observed
    [proposal] = chat(REWORDED, session="s2").proposed
    assert [(link.kind, link.other.id) for link in mem.links(proposal.id)] == [
        ("derived-from", first.id)
    ]
    mem.session("s2").delete()
    assert tables_holding(server.owner_url(), REWORDED) == []
    assert mem.links(first.id) == []


def test_opposite_orders_are_no_pattern(chat):
    chat("use tabs for indentation")
    assert chat("use spaces for indentation", session="s2").proposed == []


def test_records_on_one_subject_are_linked_both_ways(mem, chat):
    known = mem.remember("Billing stores its invoices in Postgres").record
    unrelated = mem.remember("I live in Porto").record
    [new] = chat("billing sends invoices through postmark").promoted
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
