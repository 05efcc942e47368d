import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import keepwell
from keepwell.handles.server_support import all_or_nothing

from support import entered, tables_holding, user_says, wait_until


@pytest.fixture
def record(mem):
    return mem.remember("We release on Tuesdays").record


def test_a_trace_says_what_was_asked_where_and_what_was_shown(mem, record):
    other = mem.remember("The logo is green").record
    [hit] = mem.recall("when do we release?", limit=1)
    mem.context("what colour is the logo?")
    assert [trace.call for trace in mem.traces()] == ["context", "recall"]
    trace = mem.traces(record.id)[-1]
    assert (trace.query, trace.scopes) == ("when do we release?", [mem.scope])
    assert [(shown.id, shown.why) for shown in trace.hits] == [(hit.id, hit.why)]
    assert [trace.call for trace in mem.traces(other.id)] == ["context"]


def test_a_trace_holds_no_secret(mem, record, server):
    mem.recall("release with password=Tr4ceK9vWq2x")
    assert len(mem.traces()) == 1
    assert tables_holding(server.owner_url(), "Tr4ceK9vWq2x") == []


def test_one_agents_queries_are_hidden_from_another_and_from_other_users(store, mem, record):
    scout = store.narrowed("agent").scope(**mem.scope, agent="scout")
    scout.recall("release")
    assert len(scout.traces()) == len(mem.inspect().traces()) == 1
    assert store.scope(**mem.scope, agent="clerk").traces() == []
    assert store.scope(user="bo", project="kite").inspect().traces() == []


def test_a_temporary_sessions_queries_leave_no_trace(mem, record, server):
    mem.context("release quoll one", session="t")
    mem.recall("release quoll two")
    assert len(mem.inspect().traces()) == 2
    mem.session("t", temporary=True).append(user_says("release quoll two"))
    mem.context("release quoll three", session="t")
    mem.recall("release quoll two")
    assert mem.inspect().traces() == []


@pytest.mark.parametrize("is_written", [True, False])
def test_deleting_a_session_elsewhere_takes_its_traces(mem, server, api_key, record, is_written):
    mem.session("s").append(user_says("release the potoroo"))
    mem.context("anything on potoroos?", session="s")
    mem.recall("release the potoroo")
    if is_written:
        assert len(mem.inspect().traces()) == 2
    with keepwell.connect(server.url(), api_key=api_key) as other:
        other.scope(**mem.scope).session("s").delete()
    assert mem.inspect().traces() == []
    assert tables_holding(server.owner_url(), "potoroo") == []


def test_no_trace_is_written_after_another_process_erases_the_user(mem, record, server, api_key):
    mem.recall("release the numbat")
    with entered(server.url(), api_key, user="ana") as sql:
        sql.execute("SELECT keepwell.erase_user(); COMMIT")
    assert mem.traces() == []
    assert tables_holding(server.owner_url(), "numbat") == []


def test_old_traces_are_not_shown_and_then_go(mem, record, server):
    mem.recall("release the bilby")
    assert mem.traces()
    with psycopg.connect(server.owner_url()) as owner:
        owner.execute("UPDATE keepwell.traces SET at = at - interval '31d' WHERE query ~ 'bilby'")
    assert mem.traces() == []
    mem.recall("release")
    assert len(mem.traces()) == 1
    assert tables_holding(server.owner_url(), "bilby") == []


def test_a_process_that_just_exits_leaves_its_trace_and_the_records_use(
    mem, record, server, api_key
):
    code = "import keepwell; keepwell.connect().scope(user='ana', project='kite').recall('day')"
    settings = {"KEEPWELL_URL": server.url(), "KEEPWELL_API_KEY": api_key}
    subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)
    assert [trace.query for trace in mem.traces()] == ["day"]
    with entered(server.url(), api_key, **mem.scope) as sql:
        used = sql.execute("SELECT record_id::text FROM keepwell.record_uses").fetchall()
    assert used == [(record.id,)]


def test_a_preview_leaves_no_trace(mem, record):
    assert mem.recall("release", trace=False)
    assert mem.context("release", trace=False).hits
    assert mem.traces() == []


def test_a_reader_of_shared_records_alone_leaves_a_trace(store, mem):
    mem.remember("We release on Tuesdays", within=["project"])
    reader = store.narrowed("agent").scope(user="bo", project="kite")
    reader.recall("release")
    assert len(reader.traces()) == 1


def test_a_policy_of_no_days_keeps_no_trace(store, mem, record, server):
    store.policy.apply("[receipts]\ntrace_days = 0")
    mem.recall("release the dugong")
    assert mem.traces() == []
    assert tables_holding(server.owner_url(), "dugong") == []


def test_explain_shows_the_signals_and_what_was_left_out(mem, cli):
    old = mem.remember("We release on Mondays", key="day").record
    mem.remember("We release on Tuesdays", key="day")
    out = cli("recall", "release on Mondays", "--project", "kite", "--explain").out
    assert "meaning +" in out
    assert f"Left out {old.id}: superseded" in out
    assert "release on Mondays" in cli("traces", old.id, "--project", "kite").out


def test_an_erasure_in_an_open_transaction_does_not_wait_for_traces(store, mem):
    mem.remember("We release on Tuesdays")
    store.scope(user="bo").remember("I live in Oslo")
    writer = store._resources.traces
    with ThreadPoolExecutor() as threads, all_or_nothing(store) as joined:
        mem.recall("when do we release?")
        joined.erase(user="bo")
        threads.submit(writer.flush)
        wait_until(lambda: writer._writing.locked() or not writer._waiting)
        threads.submit(joined.erase, user="ana").result(timeout=60)
    assert mem.traces() == []
