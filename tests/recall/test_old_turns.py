"""Which old turns an order gets: a report on the same work, and no request or narration."""

import pytest

from support import texts

REPORT = (
    "The shutdown hung because `flush_queue` waited for a worker that had already exited."
    " It now joins the workers first, and gives up after the 30 seconds of `SHUTDOWN_TIMEOUT`."
)
ORDER = "The shutdown hangs again, make the queue flush faster"


def exchange(mem, session, prompt, reply):
    mem.session(session).append(
        [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
    )


def test_an_order_gets_the_report_without_its_request_or_narration(mem):
    reply = f"Let me look at the shutdown code. {REPORT} Would you like me to commit?"
    exchange(mem, "a", "The shutdown hangs. Dig into the queue flush", reply)
    assert texts(mem.context(ORDER).hits) == [REPORT]


def test_a_cause_is_kept_though_it_opens_like_narration(mem):
    cause = "I see the issue: the shutdown hangs because `flush_queue` waits for a dead worker."
    exchange(mem, "a", "have a look", f"Let me check. {cause}")
    assert texts(mem.context(ORDER).hits) == [cause]


@pytest.mark.parametrize(
    ("said", "is_shown"),
    [
        ("Wire the staging database into the checkout service", False),
        ("The staging database is on port 5433", True),
    ],
)
def test_in_a_coding_session_a_persons_fact_counts_and_an_order_does_not(mem, said, is_shown):
    exchange(mem, "a", said, "Done: `ok`.")
    assert (said in mem.context("Connect to the staging database").text) is is_shown


def test_a_later_request_on_the_same_topic_outdates_nothing(mem):
    mem.remember("The release notes are in CHANGES.md")
    exchange(mem, "a", "Now update the release notes with the new commits", "Done.")
    [hit] = mem.context("Write the release notes").hits
    assert (hit.text, hit.outdated_by) == ("The release notes are in CHANGES.md", ())


@pytest.mark.parametrize("reply", ["Okay.", "Done, see `config`."])
@pytest.mark.parametrize(
    ("old", "change", "prompt"),
    [
        ("The dev server runs on port 8080", "Put the dev server on 9090", "Start the dev server"),
        ("We run the tests with Jest", "Now use Vitest for the tests", "Run the tests"),
        ("The cache is in Redis", "Can you replace Redis with Memcached?", "Add cache expiry"),
        ("My trip budget is $2000", "I think my trip budget is more like $3500", "Plan my trip"),
    ],
)
def test_a_request_that_changes_a_value_comes_with_it(mem, old, change, prompt, reply):
    mem.remember(old)
    exchange(mem, "a", change, reply)
    assert texts(mem.context(prompt).hits) == [change, old]


@pytest.mark.parametrize(
    ("said", "fact", "prompt"),
    [
        (
            "Mia is allergic to peanuts. What can I pack?",
            "Mia is allergic",
            "Plan a dinner for Mia",
        ),
        ("I can't eat gluten", "gluten", "Plan a dinner I can eat"),
    ],
)
def test_a_chat_users_fact_comes_with_an_order(mem, said, fact, prompt):
    exchange(mem, "a", said, "Okay.")
    assert fact in mem.context(prompt).text


def test_what_an_assistant_is_about_to_do_is_narration_whatever_its_reason(mem):
    reply = "Let me find the root cause of the shutdown hang in the `flush_queue` code."
    exchange(mem, "a", "have a look", reply)
    assert mem.context(ORDER).hits == []


def test_the_present_conversation_takes_no_place_from_an_earlier_one(mem):
    exchange(mem, "earlier", "have a look", REPORT)
    for attempt in range(4):
        reply = (
            f"The shutdown hangs in attempt {attempt} while the queue flush is slow, and a faster"
            " `flush_queue` is what the shutdown needs."
        )
        exchange(mem, "present", "go on", reply)
    assert REPORT not in texts(mem.context(ORDER, handoff=False).hits)
    assert REPORT in texts(mem.context(ORDER, session="present", handoff=False).hits)
