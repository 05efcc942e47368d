"""Calls that overlap, clocks that step back, and processes that outlive their release."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np
import psycopg
import pytest

import keepwell
import keepwell.aio
from keepwell.admin.archive import export_user, import_file
from keepwell.db import sessions
from keepwell.http import create_app
from keepwell.http.server import in_background

from support import texts, user_says, wait_until


@pytest.fixture
def owner(server):
    with psycopg.connect(server.owner_url(), autocommit=True) as connection:
        yield connection


@pytest.fixture
def threads():
    with ThreadPoolExecutor(12) as pool:
        yield pool


def wait_for_waiters(owner, number=1):
    query = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    wait_until(lambda: owner.execute(query).fetchone()[0] >= number)


@contextmanager
def slow_write(mem):
    with mem._begin() as tx:
        tx.lock_for_write()
        yield tx


def test_a_merge_takes_along_a_scope_that_is_opened_meanwhile(store, mem, owner, threads):
    mem.remember("Invoices are in euros")
    bo = store.scope(user="bo", project="kite")
    with slow_write(bo):
        write = threads.submit(bo.remember, "We release on Tuesdays")
        wait_for_waiters(owner)
        merge = threads.submit(mem.merge_projects, "kite", "moss", apply=True)
        wait_for_waiters(owner, 2)
    assert (write.result().outcome, bool(merge.result().run_id)) == ("stored", True)
    for name in ("kite", "moss"):
        assert texts(store.scope(user="bo", project=name).records()) == ["We release on Tuesdays"]


def test_an_erasure_takes_the_write_before_it_and_leaves_the_one_after(store, mem, owner, threads):
    mem.session("s").append(user_says("hello"))
    with slow_write(mem):
        calls = [threads.submit(mem.remember, "Tea is free")]
        wait_for_waiters(owner)
        calls.append(threads.submit(store.erase, user="ana"))
        wait_for_waiters(owner, 2)
        calls.append(threads.submit(mem.session("s").append, user_says("again")))
        wait_for_waiters(owner, 3)
    _, erasure, appended = (call.result() for call in calls)
    assert (erasure.records, erasure.turns, appended.added) == (1, 1, 1)
    assert (list(mem.records()), texts(mem.session("s").turns())) == ([], ["again"])


def test_an_import_waits_for_writers_and_not_for_readers(
    mem, server, api_key, owner, threads, tmp_path
):
    mem.remember("Tea is free")
    export_user(tmp_path / "ana", "ana", url=server.url(), api_key=api_key)
    with mem._begin():
        with slow_write(mem):
            imported = threads.submit(
                import_file, tmp_path / "ana", owner_url=server.owner_url(), api_key=api_key
            )
            wait_for_waiters(owner)
            assert texts(mem.records()) == ["Tea is free"]
        assert imported.result().added == {}


def test_a_call_that_loses_a_deadlock_is_made_again_whole(mem, monkeypatch):
    insert, failures = sessions.insert_turns, [psycopg.errors.DeadlockDetected("deadlock")] * 2

    def insert_and_lose(*arguments):
        insert(*arguments)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(sessions, "insert_turns", insert_and_lose)
    assert mem.session("s").append(iter(user_says("one", "two"))).added == 2
    assert (texts(mem.session("s").turns()), failures) == (["one", "two"], [])


def test_one_users_waiting_writes_leave_connections_for_others(store, mem, owner, threads):
    with slow_write(mem):
        writes = [threads.submit(mem.items.put, ("n",), str(n), {}) for n in range(12)]
        wait_for_waiters(owner, 6)
        assert store.scope(user="bo").remember("Tea is free").outcome == "stored"
    assert len([write.result() for write in writes]) == 12


def test_one_users_waiting_writes_leave_the_server_to_others(store, mem, api_key, owner, threads):
    headers = {"Authorization": f"Bearer {api_key}"}
    with in_background(create_app(store)) as url, httpx.Client(trust_env=False) as http:

        def post(path, user, **body):
            body["scope"] = {"user": user}
            return http.post(f"{url}/v1/{path}", json=body, headers=headers, timeout=50).status_code

        with slow_write(mem):
            writes = [threads.submit(post, "remember", "ana", text=f"Box {n}") for n in range(10)]
            wait_for_waiters(owner, 2)
            assert post("remember", "bo", text="Tea is free") == 200
            assert post("recall", "ana", query="box") == 200
        assert {write.result() for write in writes} == {200}


class StrayEncoder:
    identity = "stray"

    def encode_query(self, query):
        return np.ones(8, np.float32)

    def encode(self, texts):
        return np.ones((len(texts), 8), np.float32)


def test_a_key_with_the_wrong_encoder_harms_only_its_own_write(store, server, api_key):
    bo = store.scope(user="bo")
    bo.remember("We release on Tuesdays")
    with keepwell.connect(server.url(), api_key=api_key, encoder=StrayEncoder()) as stray:
        stray.scope(user="ana").remember("Invoices are in euros", within=keepwell.GLOBAL)
        with pytest.raises(keepwell.InvalidInput, match="stray"):
            stray.scope(user="bo", project="kite").propose("The logo is green")
    bo.remember("Tea is free", within=keepwell.GLOBAL)
    assert bo.recall("when do we release?")[0].text == "We release on Tuesdays"
    assert bo.recall("invoices")[0].text == "Invoices are in euros"


def test_records_outlast_a_clock_that_steps_back(store, mem, owner):
    mem.remember("We release on Mondays", key="day")
    mem.remember("We release on Tuesdays", key="day")
    mem.remember("Answer briefly", kind="instruction")
    times = ["created_at", "updated_at", "valid_from", "valid_to", "last_validated_at", "clock"]
    ahead = ", ".join(f"{name} = {name} + interval '1 hour'" for name in times)
    owner.execute(f"UPDATE keepwell.records SET {ahead} WHERE tenant_id = {store.whoami().tenant}")

    assert texts(mem.records()) == ["We release on Tuesdays", "Answer briefly"]
    assert mem.recall("when do we release?")[0].text == "We release on Tuesdays"
    assert "Answer briefly" in mem.context().text
    assert mem.remember("We release on Fridays", key="day").outcome == "replaced"
    assert sorted(texts(mem.records())) == ["Answer briefly", "We release on Fridays"]
    assert [t for t in texts(mem.recall("release")) if "release" in t] == ["We release on Fridays"]


def test_a_process_stops_once_a_newer_release_has_migrated(mem, owner):
    mem.remember("Tea is free")
    owner.execute("INSERT INTO keepwell.migrations VALUES (9999, 'later')")
    try:
        with pytest.raises(keepwell.Unavailable, match="Another release"):
            mem.remember("Lunch is late")
    finally:
        owner.execute("DELETE FROM keepwell.migrations WHERE version = 9999")
    assert texts(mem.records()) == ["Tea is free"]


def test_the_first_releases_way_in_says_to_restart(server, api_key):
    entry = """SELECT keepwell.enter(%s, '{"user": "ana"}', NULL, false, NULL)"""
    with (
        psycopg.connect(server.url()) as old,
        pytest.raises(psycopg.OperationalError, match="newer"),
    ):
        old.execute(entry, [api_key])


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_task_that_is_cancelled_as_it_enters_a_run_ends_quietly(store, mem, owner):
    async def job():
        async with keepwell.aio.Store(store).scope(**mem.scope).run():
            raise AssertionError("It was cancelled before this.")

    async def cancel():
        with slow_write(mem):
            task = asyncio.create_task(job())
            await asyncio.to_thread(wait_for_waiters, owner)
            task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    wait_until(mem.runs)
    gc.collect()
