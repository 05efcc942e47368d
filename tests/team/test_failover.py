"""A store stays open while its database goes back in time."""

import pytest

import keepwell
from keepwell.db.provision import provision

from servers import servers, url_of_all
from support import texts, user_says, wait_until


@pytest.fixture
def pair():
    with servers(2) as (primary, standby):
        primary.create()
        yield primary, standby


def say(store, user, *sentences):
    for sentence in sentences:
        store.scope(user=user).session("s").append(user_says(sentence))


def keep_traces_for(store, days):
    store.policy.apply(f"[receipts]\ntrace_days = {days}\n")


def answers(store):
    found = {user: store.scope(user=user).recall("van") for user in ("ana", "ben", "cy")}
    with store._begin() as tx:
        return {user: sorted(texts(hits)) for user, hits in found.items()}, tx.policy


def write_what_will_be_lost(store):
    say(store, "ana", *(f"The van stopped at the {place}." for place in ("quay", "mill", "inn")))
    say(store, "ben", "Ben's van is for sale.")
    keep_traces_for(store, 3)
    answers(store)


def check_against_a_new_store(open_store, url, api_key):
    """The same counters, scope ids and policy version are given out again, for other things."""
    with keepwell.connect(url, api_key=api_key) as new_store:
        say(
            new_store,
            "ana",
            *(f"One van is {colour}." for colour in ("red", "tan", "blue", "pink")),
        )
        say(new_store, "cy", "Cy's van has a flat tyre.")
        keep_traces_for(new_store, 5)
        found, policy = answers(open_store)
        assert (found, policy) == answers(new_store)
    assert [len(hits) for hits in found.values()] == [5, 0, 1]
    assert policy.receipts.trace_days == 5


def test_an_open_store_answers_as_a_new_one_after_a_standby_that_was_behind_takes_over(pair):
    primary, standby = pair
    made = provision(url_of_all([standby, primary]))
    standby.follow(primary)
    with keepwell.connect(made.url, api_key=made.api_key) as store:
        say(store, "ana", "The van is parked behind the bakery.")
        [(written,)] = primary.sql("SELECT pg_current_wal_lsn()")
        wait_until(lambda: standby.sql("SELECT 1 WHERE pg_last_wal_replay_lsn() >= %s", written))
        standby.stop()
        write_what_will_be_lost(store)
        primary.kill()
        standby.start()
        standby.promote()
        check_against_a_new_store(store, made.url, made.api_key)


def test_so_it_does_after_a_dump_is_restored_into_the_running_server(pair):
    server, _ = pair
    made, dump = provision(server.owner_url), server.data.with_name("dump")
    with keepwell.connect(made.url, api_key=made.api_key) as store:
        say(store, "ana", "The van is parked behind the bakery.")
        server.run("pg_dump", "-Fc", "-n", "keepwell", "-f", dump, server.owner_url)
        write_what_will_be_lost(store)
        store._resources.traces.flush()
        server.sql("DROP SCHEMA keepwell CASCADE")
        server.run("pg_restore", "--single-transaction", "-d", server.owner_url, dump)
        check_against_a_new_store(store, made.url, made.api_key)
