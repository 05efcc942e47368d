"""A store that a child process inherits, and the check on what the database sends back."""

import multiprocessing
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import keepwell
from keepwell.db.transaction import KeyTransaction
from keepwell.http import create_app
from keepwell.http.server import in_background

from support import texts, user_says, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")

USERS = ("ana", "bo", "cy")
PRELOADED_APP = """
import json, os
import keepwell

store = keepwell.connect()
store.scope(user="ana").recall("diary")  # Connections, threads and a cache for workers to inherit.

def app(request, start_response):
    mem = store.scope(user=request["QUERY_STRING"])
    found = [turn.text for turn in [*mem.session("s").turns(), *mem.recall("diary")]]
    start_response("200 OK", [])
    return [json.dumps([os.getpid(), found]).encode()]
"""


def in_children(work, users=USERS):
    children = [multiprocessing.get_context("fork").Process(target=work, args=[u]) for u in users]
    for child in children:
        child.start()
    for child in children:
        child.join(120)
        child.kill()
    assert [child.exitcode for child in children] == [0] * len(users)


def fill(store):
    for user in USERS:
        store.scope(user=user).session("s").append(user_says(f"The diary of {user}"))


def read_own(store, user, times=40):
    mem = store.scope(user=user)
    for _ in range(times):
        assert mem.session("s").messages() == user_says(f"The diary of {user}")
        assert texts(mem.recall("diary")) == [f"The diary of {user}"]


def test_children_of_a_fork_each_get_their_own_users_memory(store):
    fill(store)
    read_own(store, "ana", 1)

    def work(user):
        read_own(store, user)
        store.scope(user=user).remember(f"The cat of {user} is grey")
        store.close()

    in_children(work)
    for user in USERS:
        assert texts(store.scope(user=user).records()) == [f"The cat of {user} is grey"]


def test_preloaded_gunicorn_workers_give_each_user_their_own(store, server, api_key, tmp_path):
    fill(store)
    (tmp_path / "diaries.py").write_text(PRELOADED_APP)
    settings = {**os.environ, "KEEPWELL_URL": server.url(), "KEEPWELL_API_KEY": api_key}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = [sys.executable, "-m", "gunicorn", "--preload", "--workers=3", "diaries:app"]
        command += [f"--bind=fd://{listener.fileno()}", "--no-control-socket"]
        gunicorn = subprocess.Popen(
            command, cwd=tmp_path, env=settings, pass_fds=[listener.fileno()]
        )

    def ask(user):
        worker, found = http.get(f"{url}?{user}").json()
        assert found == [f"The diary of {user}"] * 2
        return worker

    workers = set()
    try:
        with httpx.Client(timeout=120, trust_env=False) as http, ThreadPoolExecutor(6) as threads:
            wait_until(lambda: workers.update(threads.map(ask, USERS * 20)) or len(workers) == 3)
    finally:
        gunicorn.terminate()
        gunicorn.wait()


def test_a_child_that_closes_the_store_leaves_its_parents_connections_open(store, mem):
    with mem._begin() as tx:
        in_children(lambda _: store.close(), ["ana"])
        assert tx.value("SELECT 1") == 1


def test_a_child_writes_its_own_traces_and_not_its_parents(store, mem):
    mem.remember("We release on Tuesdays")
    mem.recall("asked by the parent")

    def work(_):
        mem.recall("asked by the child")
        store.close()

    in_children(work, ["ana"])
    assert sorted(t.query for t in mem.traces()) == ["asked by the child", "asked by the parent"]


def test_a_child_does_not_wait_for_a_lock_that_its_parent_held(store):
    fill(store)
    with store._resources.indexes._lock, store._resources.traces._lock:
        in_children(lambda user: read_own(store, user, 1))


def test_forking_beside_busy_threads_disturbs_neither_side(store):
    fill(store)
    done, rounds = threading.Event(), []

    def keep_reading():
        while not done.is_set():
            read_own(store, "ana", 1)
        rounds.append("ended well")

    read_own(store, "ana", 1)
    thread = threading.Thread(target=keep_reading)
    thread.start()
    try:
        in_children(lambda user: read_own(store, user, 3))
    finally:
        done.set()
        thread.join()
    assert rounds == ["ended well"]


def test_a_remote_store_survives_a_fork_too(store, api_key):
    fill(store)
    with in_background(create_app(store)) as url, keepwell.connect(url, api_key=api_key) as remote:
        read_own(remote, "ana", 1)
        in_children(lambda user: read_own(remote, user, 10))
        read_own(remote, "ana", 1)


def test_a_row_of_a_scope_that_was_not_asked_for_raises(store, monkeypatch):
    fill(store)
    honest, replies = KeyTransaction.rows, {}

    def repeating_the_first_reply(tx, query, /, **values):
        return replies.setdefault(query, honest(tx, query, **values))

    monkeypatch.setattr(KeyTransaction, "rows", repeating_the_first_reply)
    store.scope(user="ana").session("s").messages()
    with pytest.raises(keepwell.KeepwellError, match="did not ask for"):
        store.scope(user="bo").session("s").messages()


def test_an_entry_that_is_answered_for_another_user_raises(store, monkeypatch):
    fill(store)
    entry = keepwell.db.database._entry(store.scope(user="ana")._access)
    monkeypatch.setattr(keepwell.db.database, "_entry", lambda _: entry)
    with pytest.raises(keepwell.KeepwellError, match="did not ask for"):
        store.scope(user="bo").session("s").messages()
