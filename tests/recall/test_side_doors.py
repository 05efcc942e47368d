from datetime import UTC, datetime, timedelta

import pytest

from support import texts, user_says, wait_until

TWO_THINGS = "We release on Tuesdays. The staging server lives in Frankfurt."


def quote(mem, turn, sentence, **options):
    mem.session("s").append(user_says(turn, id="m1"))
    cited = [{"session_id": "s", "message_id": "m1", "quote": sentence}]
    return mem.remember(sentence, sources=cited, **options).record


def test_a_record_stands_in_for_its_turn_only_where_it_covers_the_match(mem):
    quote(mem, TWO_THINGS, "We release on Tuesdays.")
    assert texts(mem.recall("when do we release?")) == ["We release on Tuesdays."]
    assert texts(mem.recall("where is the staging server?")) == [TWO_THINGS]


def test_context_does_not_repeat_the_words_of_a_pin(mem):
    quote(mem, TWO_THINGS, "We release on Tuesdays.", pinned=True)
    assert mem.context("when do we release?").hits == []
    text = mem.context("where is the staging server?").text
    assert (text.count("Tuesdays"), text.count("Frankfurt")) == (1, 1)


@pytest.mark.parametrize("ending", ["revoke", "edit"])
def test_a_turn_goes_with_its_record_and_the_trace_says_why(mem, ending):
    record = quote(mem, "We release on Tuesdays.", "We release on Tuesdays.")
    if ending == "revoke":
        mem.revoke(record.id)
    else:
        mem.edit(record.id, text="We release on Fridays.")
    assert "Tuesdays" not in mem.context("release on Tuesdays").text
    assert mem.recall("release on Tuesdays", layers=["episodic"]) == []
    [left_out] = mem.traces()[0].left_out
    assert ending in left_out.reason


def test_an_echo_of_a_revoked_record_stays_out(mem):
    mem.session("s").append([{"role": "assistant", "content": "Noted: you live in Lisbon."}])
    record = mem.remember("I live in Lisbon").record
    assert len(mem.recall("Lisbon")) == 2
    mem.revoke(record.id)
    assert mem.recall("Lisbon") == []


def test_an_old_value_comes_only_with_the_current_one(mem):
    old = "Heron needs a brighter logo"
    mem.session("s").append(user_says(old))
    mem.remember("The project is called Heron", key="name")
    before = datetime.now(UTC)
    mem.remember("The project is called Osprey", key="name")
    current = mem.remember("The project is called Kite", key="name").record
    first, second = mem.recall("what is the project called?")
    assert (first.id, second.text, second.outdated_by) == (current.id, old, (current.id,))
    assert texts(mem.recall("brighter logo")) == [old, current.text]
    assert texts(mem.recall("brighter logo", limit=1)) == [current.text]
    assert mem.recall("brighter logo", layers=["episodic"]) == []
    assert texts(mem.recall("brighter logo", limit=1, as_of=before)) == [old]
    shown = [mem.context("which logo?", budget=budget).text for budget in range(40, 140, 10)]
    assert {("Heron" in text, "Kite" in text) for text in shown} <= {
        (False, False), (False, True), (True, True)
    }  # fmt: skip
    assert "may be out of date" in shown[-1]
    mem.revoke(current.id)
    assert mem.recall("brighter logo") == []


def test_a_value_that_a_person_edited_away_counts_as_replaced(mem):
    mem.session("s").append(user_says("Heron needs a brighter logo"))
    record = mem.remember("The project is called Heron").record
    mem.edit(record.id, text="The project is called Kite")
    assert texts(mem.recall("brighter logo", limit=1)) == ["The project is called Kite"]


def test_a_recalled_record_is_the_record_that_get_gives(mem):
    record = quote(mem, TWO_THINGS, "We release on Tuesdays.", key="day", metadata={"a": [1]})
    assert mem.recall("release")[0].record == mem.get(record.id)


def test_a_replaced_weekday_does_not_taint_another_subject(mem):
    mem.session("s").append(user_says("My dentist appointment is on Friday"))
    mem.remember("We release on Friday.", key="day")
    mem.remember("We release on Tuesday.", key="day")
    assert mem.recall("dentist appointment", limit=1)[0].layer == "episodic"


def test_a_replaced_name_that_still_holds_for_another_subject_taints_only_its_own(mem):
    search, billing = "Search keeps its index in Redis", "Billing is slow because of Redis"
    mem.session("s").append(user_says(search, billing))
    mem.remember("Search uses Redis")
    mem.remember("Billing uses Redis", key="billing-store")
    current = mem.remember("Billing uses Kafka", key="billing-store").record
    turns = {hit.text: hit.outdated_by for hit in mem.recall("Redis") if not hit.record}
    assert turns == {search: (), billing: (current.id,)}


def test_a_revoked_value_stays_out_in_other_words(mem):
    mem.session("s").append(user_says("btw the staging db lives on orion-7, port 5433"))
    mem.revoke(mem.remember("The staging database is hosted on orion-7.").record.id)
    assert mem.recall("where is the staging database?") == []


def test_a_revoked_fact_of_one_word_stays_out_but_the_word_does_not(mem):
    other = "The smoke test fails on Windows"
    mem.session("s").append(user_says("Since you ask, I smoke, so suggest a patch", other))
    mem.revoke(mem.remember("I smoke").record.id)
    assert texts(mem.recall("smoke")) == [other]


def test_a_revoked_use_of_a_name_leaves_its_other_uses(mem):
    mem.session("s").append(user_says("We use Redis for caching", "Redis runs the queue"))
    mem.revoke(mem.remember("We use Redis for the job queue").record.id)
    assert texts(mem.recall("Redis")) == ["We use Redis for caching"]


def test_revoking_one_thing_about_a_person_leaves_the_others(mem):
    kept = "My sister Maria is allergic to shellfish"
    mem.session("s").append(user_says(kept, "Guess what, my sister Maria is visiting us soon"))
    mem.revoke(mem.remember("My sister Maria is visiting").record.id)
    assert texts(mem.recall("Maria")) == [kept]


@pytest.mark.parametrize("who", ["User", "Ana"])
def test_a_revoked_record_about_the_user_takes_their_own_words_along(mem, who):
    echo = {"role": "assistant", "content": "So you are allergic to peanuts."}
    mem.session("s").append([*user_says("I am allergic to peanuts"), echo])
    mem.revoke(mem.remember(f"{who} is allergic to peanuts").record.id)
    assert mem.recall("what am I allergic to?") == []


def test_a_replaced_name_is_known_at_the_start_of_a_sentence(mem):
    mem.session("s").append(user_says("Our ticket tracker is Jira"))
    mem.remember("Jira is our ticket tracker, since 2024", key="tracker")
    mem.remember("Linear is our ticket tracker", key="tracker")
    assert "Linear" in mem.context("Do we use Jira?").text


def test_a_turn_that_repeats_a_record_expires_with_it(mem):
    said = "The demo is in room 12, as I said"
    mem.session("s").append(user_says(said))
    record = mem.remember("The demo is in room 12", ttl=timedelta(seconds=1)).record
    wait_until(lambda: not mem.recall("where is the demo?"))
    assert said in texts(mem.recall("where is the demo?", as_of=record.created_at))
    mem.remember("The demo is in room 12")
    assert said in texts(mem.recall("where is the demo?"))
