"""A cluster changes under open stores."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile
from threading import Event

import pytest

import keepwell
from keepwell.db import migrate
from keepwell.db.provision import provision
from keepwell.worker import run_due

from servers import HOST, move_tenant, node_of
from support import texts, user_says, wait_until


def add_a_node_and_drain_another(nodes, tenant):
    source = node_of(nodes, tenant)
    nodes[0].sql("SELECT citus_add_node(%s, %s)", HOST, nodes[3].port)
    nodes[0].sql("SELECT citus_drain_node(%s, %s)", HOST, source.port)


def isolate(nodes, tenant):
    call = "isolate_tenant_to_new_shard('keepwell.tenants', %s::bigint, 'CASCADE', 'block_writes')"
    nodes[0].sql(f"SELECT {call}", tenant)


def move_with_writes_blocked(nodes, tenant):
    move_tenant(nodes, tenant, "block_writes")


@pytest.mark.parametrize(
    "change", [move_tenant, move_with_writes_blocked, add_a_node_and_drain_another, isolate]
)
def test_calls_follow_a_tenant_that_moves_and_nothing_is_lost(nodes, url, tenants, change):
    tenant, store = min(tenants.items())
    place = "SELECT * FROM keepwell_cluster.locate(%s)"
    before, stop, said = nodes[0].sql(place, tenant), Event(), {"ana": [], "bo": []}

    def talk(user):
        mem = store.scope(user=user)
        for number in takewhile(lambda _: not stop.wait(0.05), count()):
            text = f"Parcel {user}{number}x has arrived"
            mem.session("s").append(user_says(text))
            mem.remember(text)
            assert text in texts(mem.recall(f"{user}{number}x"))
            said[user].append(text)

    def wait_for_more(talks):
        enough = len(said["ana"]) + 3
        wait_until(lambda: len(said["ana"]) >= enough or any(one.done() for one in talks))

    with ThreadPoolExecutor() as pool:
        talks = [pool.submit(talk, user) for user in said]
        try:
            wait_for_more(talks)
            change(nodes, tenant)
            wait_for_more(talks)
        finally:
            stop.set()
    assert [one.result() for one in talks] == [None, None]
    assert nodes[0].sql(place, tenant) != before
    for user, sentences in said.items():
        mem = store.scope(user=user)
        assert [message["content"] for message in mem.session("s").messages()] == sentences
        assert sorted(texts(mem.records())) == sorted(sentences)


def test_the_worker_finds_its_work_after_a_move(nodes, tenants):
    tenant, store = min(tenants.items())
    run_due(store, at=None)
    store.scope(user="ana").session("s").append(user_says("From now on, always use pnpm."))
    move_tenant(nodes, tenant)
    run_due(store, at=None)
    assert len(list(store.scope(user="ana").records())) == 1


def test_a_node_that_is_down_fails_only_its_own_tenants(nodes, url, tenants):
    (lost, lost_store), (_, other_store) = tenants.items()
    key = other_store.keys.create("app").api_key
    for store in tenants.values():
        store.scope(user="ana").remember("We use Postgres")
    worker = node_of(nodes, lost)
    worker.kill()
    with pytest.raises(keepwell.Unavailable):
        lost_store.scope(user="ana").recall("Postgres")
    nodes[0].kill()  # Nor does a call need the coordinator.
    with keepwell.connect(url, api_key=key) as new_store:
        new_store.scope(user="ana").remember("We release on Tuesdays")
    assert len(list(other_store.scope(user="ana").records())) == 2
    worker.start()
    assert texts(lost_store.scope(user="ana").recall("Postgres")) == ["We use Postgres"]


def test_an_upgrade_reaches_every_node_and_keeps_what_was_stored(
    nodes, url, tenants, monkeypatch, tmp_path
):
    keys = [store.keys.create("admin").api_key for store in tenants.values()]
    for store in tenants.values():
        store.scope(user="ana").remember("We use Postgres")
    later = tmp_path / "9999_notes.sql"
    later.write_text("""
        ALTER TABLE turns ADD mood text;  -- and a ; in a comment
        CREATE TABLE notes (tenant_id bigint REFERENCES tenants, scope_id bigint, text text);
        CALL protect('notes');
        CREATE FUNCTION answer() RETURNS integer LANGUAGE plpgsql AS $$ BEGIN RETURN 42; END $$;
        GRANT EXECUTE ON FUNCTION answer TO keepwell_runtime;
    """)
    shipped = migrate.shipped_migrations() | {9999: later}
    for module in ("migrate", "database"):
        monkeypatch.setattr(f"keepwell.db.{module}.shipped_migrations", lambda: shipped)
    assert provision(nodes[0].owner_url).migrations == [later.name]
    for key, old_store in zip(keys, tenants.values(), strict=True):
        with pytest.raises(keepwell.Unavailable, match="Another release"):
            old_store.scope(user="ana").remember("We release on Tuesdays")
        with keepwell.connect(url, api_key=key) as store:
            assert texts(store.scope(user="ana").recall("Postgres")) == ["We use Postgres"]
            with store._begin() as tx:
                assert tx.value("SELECT keepwell.answer()") == 42
                assert tx.value("SELECT count(mood) FROM keepwell.turns") == 0
