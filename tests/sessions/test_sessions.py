from concurrent.futures import ThreadPoolExecutor

import pytest

import keepwell
from keepwell import Appended

from support import tables_holding, texts, user_says


def test_messages_come_back_as_given(mem):
    messages = [
        {"role": "Human", "content": "hi", "id": 7, "timestamp": "2026-03-01T09:00:00+01:00"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "args": {"n": 1.5}}]},
        {"role": "user", "content": [{"type": "text", "text": "look"}, {"type": "image"}]},
    ]
    mem.session("s").append(messages)
    assert mem.session("s").messages() == messages
    assert mem.session("s").pop() == messages[2]
    assert mem.session("s").messages(last=1) == [messages[1]]


def test_a_message_with_an_id_is_stored_once_even_in_a_race(mem):
    messages = [{"role": "user", "content": "ok", "id": f"m{n}"} for n in range(5)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(mem.session("s").append, [messages] * 4))
    assert sum(results, Appended()) == Appended(added=5, known=15)
    assert mem.session("s").messages() == messages


def test_the_same_words_without_an_id_are_said_twice(mem):
    assert mem.session("s").append(user_says("ok", "ok")).added == 2


def test_one_bad_message_is_named_and_none_is_stored(mem):
    with pytest.raises(keepwell.InvalidInput, match=r"Message 2.*role"):
        mem.session("s").append([*user_says("fine"), {"content": "whose?"}])
    assert mem.session("s").messages() == []


def test_a_nul_or_a_lone_surrogate_costs_nothing(mem):
    mem.session("s").append(user_says("one", "a\x00b \ud800 zebra", "three"))
    source = mem.recall("zebra")[0].sources[0]
    assert (source.quote, source.span) == ("a\ufffdb \ufffd zebra", (0, 11))
    assert len(mem.session("s").messages()) == 3


def test_a_temporary_session_is_never_recalled_and_stays_temporary(mem):
    mem.session("t", temporary=True).append(user_says("I am job hunting"))
    mem.session("t").append(user_says("The interview is on Monday"))
    assert len(mem.session("t").messages()) == 2
    assert mem.recall("job interview") == []
    mem.session("s").append(user_says("hello"))
    with pytest.raises(keepwell.InvalidInput, match="lasting"):
        mem.session("s", temporary=True).append(user_says("keep this quiet"))


def test_deleting_a_session_takes_what_rested_on_it_alone_for_good(mem, server):
    messages = user_says("The quokka cluster is in Oslo", id="m1")
    cited = {"session_id": "s", "message_id": "m1"}
    mem.session("s").append(messages)
    mem.remember("The quokka cluster is in Oslo", sources=[cited])
    mem.remember("We like Norway", sources=[cited, {"path": "notes.md"}])
    assert mem.recall("quokka")
    assert mem.session("s").delete() == 1
    assert mem.session("s").append(messages) == Appended(deleted=1)
    assert texts(mem.recall("cluster in Oslo")) == ["We like Norway"]
    assert tables_holding(server.owner_url(), "quokka") == []


def test_injected_memory_is_not_stored_again(mem):
    mem.remember("We use Postgres", pinned=True)
    mem.session("s").append(user_says(f"{mem.context().text}\nadd an index"))
    assert mem.session("s").messages() == user_says("add an index")


def test_a_record_that_was_also_stated_directly_outlives_its_session(mem):
    mem.session("s").append(user_says("We use Postgres", id="m1"))
    mem.remember("We use Postgres", sources=[{"session_id": "s", "message_id": "m1"}])
    mem.remember("We use Postgres")
    mem.session("s").delete()
    assert texts(mem.records()) == ["We use Postgres"]


@pytest.mark.parametrize(
    "written", ["Sun Mar 01 2026 09:00:00 GMT+0100 (CET)", "1 March 2026 8am", 1772352000000]
)
def test_a_time_means_the_same_however_it_is_spelled(mem, written):
    mem.session("s").append(user_says("hello", timestamp=written))
    assert mem.session("s").turns()[0].said_at.isoformat() == "2026-03-01T08:00:00+00:00"
