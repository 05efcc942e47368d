"""A pause binds whatever a model writes, and what was said during it stays out for good."""

from datetime import UTC, datetime

import psycopg
import pytest

import keepwell

from support import entered, texts, user_says

MODEL_WRITES = {
    "append": lambda mem, _: mem.session("s").append(user_says("hello")),
    "propose": lambda mem, _: mem.propose("Ana seems tired"),
    "repeat": lambda mem, record: mem.propose(record.text),
    "retract": lambda mem, record: mem.propose_retraction(record.id, "outdated"),
    "block": lambda mem, _: mem.blocks.insert("notes", "more"),
    "item": lambda mem, _: mem.items.put(("n",), "k", {"text": "more"}),
}


def test_a_pause_refuses_every_write_that_a_model_makes(store, mem):
    record = mem.remember("Tea is free").record
    mem.blocks.create("notes")
    store.scope(user="ana", project="moss").pause_capture()
    for write in MODEL_WRITES.values():
        with pytest.raises(keepwell.PolicyError, match="paused"):
            write(mem, record)
    assert mem.remember("We release on Tuesdays").outcome == "stored"
    assert mem.recall("tea")
    assert mem.traces() == []
    assert store.scope(user="bo").propose("Bo seems tired").record

    mem.pause_capture(False)
    for write in MODEL_WRITES.values():
        write(mem, record)


def test_the_database_holds_an_agents_key_to_a_pause(store, mem, server):
    mem.blocks.create("notes")
    mem.pause_capture()
    key = store.keys.create("agent").api_key
    for statement in (
        "UPDATE keepwell.blocks SET value = 'x'",
        "SELECT keepwell.set_paused(false)",
    ):
        with entered(server.url(), key, **mem.scope) as sql, pytest.raises(psycopg.Error):
            sql.execute(statement)
    assert mem.capture_paused()


def test_what_was_said_in_a_pause_is_not_stored_after_it(mem):
    def say(text):
        return user_says(text, timestamp=datetime.now(UTC).isoformat())

    said = say("before")
    for _ in range(2):
        mem.pause_capture()
        mem.pause_capture()
        said += say(f"during {len(said)}")
        mem.pause_capture(False)
        said += say(f"after {len(said)}")
    assert mem.session("s").append(said) == keepwell.Appended(added=3, paused=2)
    assert texts(mem.session("s").turns()) == ["before", "after 2", "after 4"]


def test_erasure_keeps_a_pause_and_says_so(store, mem):
    mem.remember("Tea is free")
    mem.pause_capture()
    assert store.erase(user="ana").paused
    assert mem.capture_paused()
    mem.pause_capture(False)
    assert not store.erase(user="ana").paused
    assert store.users() == []


def test_erasure_does_not_let_in_what_was_said_in_a_pause(store, mem):
    mem.pause_capture()
    during = user_says("My biopsy came back.", timestamp=datetime.now(UTC).isoformat())
    mem.pause_capture(False)
    after = user_says("Tea is free.", timestamp=datetime.now(UTC).isoformat())
    for _ in range(2):
        store.erase(user="ana")

    assert store.users() == []
    assert mem.session("s").append(during + after) == keepwell.Appended(added=1, paused=1)
    assert store.scope(user="bo").session("s").append(during).added == 1
