import random

import pytest

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer

from support import entered, texts, user_says

WORDS = ["apple", "ferry", "logo", "release", "Tuesday", "Postgres", "green", "KW-7", "lunch"]


def scored(mem, query):
    return [(hit.id, pytest.approx(hit.score, abs=0.01)) for hit in mem.recall(query, trace=False)]


def as_if_fresh(mem, server, api_key, query):
    with keepwell.connect(server.url(), api_key=api_key) as fresh:
        return [(hit.id, hit.score) for hit in fresh.scope(**mem.scope).recall(query, trace=False)]


def change_something(store, chance):
    mem = store.scope(user="ana", **chance.choice([{}, {"project": "kite"}]))
    text = " ".join(chance.sample(WORDS, 4))
    session, held = mem.session(chance.choice("abc")), list(mem.records())
    match chance.choice(["say"] * 4 + ["remember"] * 3 + ["revoke", "edit", "pop"]):
        case "say":
            session.append(user_says(text, f"{text}?", name=chance.choice(["Ana", "Bo"])))
        case "remember":
            mem.remember(text, key=chance.choice([None, "k"]))
        case "revoke" if held:
            mem.revoke(chance.choice(held).id)
        case "edit" if held:
            mem.edit(chance.choice(held).id, text=text)
        case "pop":
            session.pop()


def test_after_random_writes_elsewhere_the_cache_ranks_as_a_fresh_one_does(mem, server, api_key):
    chance = random.Random(5)
    with keepwell.connect(server.url(), api_key=api_key) as writer:
        for step in range(1, 41):
            change_something(writer, chance)
            query = f"Bo {' '.join(chance.sample(WORDS, 2))}"
            cached = scored(mem, query)
            if step % 8 == 0:
                assert as_if_fresh(mem, server, api_key, query) == cached != []


def test_a_popped_turn_leaves_the_index_without_a_reload(mem, server, api_key, monkeypatch):
    mem.session("a").append(user_says("We switched the logo to green", "The ferry is late. " * 90))
    mem.remember("We release on Tuesdays")
    mem.session("b").append(user_says("The ferry has a logo", "Lunch is on the ferry"))
    mem.recall("ferry")
    mem.session("a").pop()
    expected = as_if_fresh(mem, server, api_key, "ferry logo")

    monkeypatch.delattr("keepwell.db.index_feed.changes")

    assert expected == scored(mem, "ferry logo")
    assert len(expected) == 4


@pytest.mark.parametrize("also", ["reindex", "erase", "delete a session"])
def test_what_else_changed_beside_a_pop_is_not_missed(mem, server, api_key, also):
    said = user_says("Remember that the ferry is green", "The logo is a ferry", "Lunch is late")
    mem.session("a").append(said, encode=False)
    mem.session("b").append(user_says("The ferry is late", name="Bo"))
    [record] = mem.consolidate().promoted
    mem.recall("ferry")
    with keepwell.connect(server.url(), api_key=api_key) as store:
        other = store.scope(**mem.scope)
        other.session("a").pop()
        if also == "reindex":
            other.reindex()
        elif also == "erase":
            store.erase(user="ana", record=record.id)
        else:
            other.session("b").delete()

    assert (
        as_if_fresh(mem, server, api_key, "Bo green ferry") == scored(mem, "Bo green ferry") != []
    )


def test_a_revoked_key_gets_nothing_from_a_warm_cache(store, mem):
    mem.remember("We release on Tuesdays")
    key = store.keys.create("agent")
    agent = store.with_key(key.api_key).scope(**mem.scope)
    assert agent.recall("release", trace=False)
    store.keys.revoke(key.id)
    with pytest.raises(keepwell.AccessDenied):
        agent.recall("release")


def test_erasure_elsewhere_shows_in_the_very_next_recall(mem, server, api_key):
    mem.session("s").append(user_says("We release on Tuesdays"))
    assert mem.recall("release")
    with keepwell.connect(server.url(), api_key=api_key) as other:
        other.erase(user="ana")
    assert mem.recall("release") == []


def test_other_users_words_do_not_move_a_score(store, mem):
    mem.session("s").append(user_says("We release on Tuesdays", "Lunch is on Fridays"))
    before = scored(mem, "release Fridays")
    other = store.scope(user="bo", project="kite")
    other.session("s").append(user_says(*(f"release {n}" for n in range(9))))
    other.recall("release")
    assert scored(mem, "release Fridays") == before


@pytest.mark.parametrize("megabytes", [0, 1])
def test_a_scope_too_large_for_the_cache_is_served_alike(
    mem, server, api_key, monkeypatch, megabytes
):
    chatter = [f"Nothing new on line {number % 5}" for number in range(700)]
    mem.session("a").append(user_says("We ship on Tuesdays", *chatter))
    mem.remember("Deployments are frozen in December")
    expected = texts(mem.recall("which weekday is release day?", limit=2))
    monkeypatch.setenv("KEEPWELL_CACHE_MB", str(megabytes))
    with keepwell.connect(server.url(), api_key=api_key) as small:
        for _ in range(2):
            hits = small.scope(**mem.scope).recall("which weekday is release day?", limit=2)
            assert texts(hits) == expected
            assert hits[0].why["meaning"] > 1
        assert small._resources.indexes.size <= megabytes * 2**20


def test_a_plan_made_on_a_small_table_still_reads_only_the_hits(homes):
    read = "SELECT keepwell.read_back(1, ARRAY[%s::uuid], '{0}', '{9}', '{}', NULL, false, false)"
    fetched = """
    SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_xact_all_tables WHERE relname = 'turns'"""
    server = EmbeddedServer(Home(homes / "home"))
    with keepwell.connect(home=server.home.path) as store:
        session = store.scope(user="ana").session("s")
        session.append(user_says("first"), encode=False)
        with entered(server.url(), server.api_key(), user="ana") as sql:
            sql.execute(read, [session.turns()[0].id])
            session.append(user_says(*map(str, range(300))), encode=False)
            [(before,)] = sql.execute(fetched)
            sql.execute(read, [session.turns()[-1].id])
            [(after,)] = sql.execute(fetched)
    assert after - before == 1
