"""What the database lets each key do with the queue."""

from datetime import UTC, datetime, time, timedelta
from time import tzset

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege

import keepwell
from keepwell.db import queue_schema
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.provision import provision
from keepwell.domain.job import latest_night
from keepwell.handles.jobs import Jobs

from support import texts, user_says


@pytest.fixture
def jobs(store, worker):
    """The queue, with jobs for ana and then bo."""
    store.scope(user="ana-lindqvist", project="kite").remember("We use Postgres")
    store.scope(user="ana-lindqvist").session("s").append(user_says("hello"))
    store.scope(user="bo", project="kite").remember("We use MySQL")
    jobs = Jobs.of(worker)
    assert jobs.queue_due(None) == 4
    return jobs


@pytest.fixture
def running(jobs, sql_with, worker_key):
    """The id of ana's first job, which a worker has fetched."""
    with sql_with(worker_key) as sql:
        me = sql.execute("SELECT procrastinate_register_worker_v1()").fetchone()
        return sql.execute("SELECT id FROM procrastinate_fetch_job_v2(NULL, %s)", me).fetchone()[0]


def test_a_workers_key_reads_no_memory(jobs, worker):
    with pytest.raises(keepwell.AccessDenied):
        worker.scope(user="bo", project="kite").recall("MySQL")
    for table in ("records", "turns", "scopes"):
        assert jobs.library_query(f"TABLE {table}", {}) == []


def test_the_queue_holds_numbers_and_no_names_or_text(jobs):
    queued = jobs.library_query("TABLE procrastinate_jobs", {})
    assert [type(value) for job in queued for value in job["args"].values()] == [int] * 4
    assert not any(word in str(queued) for word in ("lindqvist", "kite", "Postgres"))


def test_claiming_a_job_gives_a_short_lived_key_for_its_one_user(store, jobs, running):
    user, key = jobs.claim(running)
    as_job = store.with_key(key)
    assert texts(as_job.scope(user=user).inspect().records()) == ["We use Postgres"]
    with pytest.raises(keepwell.AccessDenied, match="another user"):
        as_job.scope(user="bo").recall("MySQL")
    with pytest.raises(keepwell.AccessDenied):
        Jobs.of(as_job).queue_due(None)
    [minted] = [key for key in store.keys.list() if key.role == "job"]
    assert minted.expires_at - minted.created_at == timedelta(minutes=5)


def test_only_a_running_job_can_be_claimed_and_only_once(jobs, running):
    with pytest.raises(keepwell.AccessDenied, match="not running"):
        jobs.claim(running + 1)
    jobs.claim(running)
    with pytest.raises(keepwell.AccessDenied, match="claimed already"):
        jobs.claim(running)


@pytest.mark.parametrize("status", ["succeeded", "failed", "todo"])
def test_a_jobs_key_ends_with_the_attempt(store, jobs, running, status):
    _, key = jobs.claim(running)
    query = "UPDATE procrastinate_jobs SET status = %(status)s WHERE id = %(id)s"
    jobs.library_query(query, {"status": status, "id": running})
    with pytest.raises(keepwell.AccessDenied):
        store.with_key(key)


def test_a_heartbeat_keeps_a_long_jobs_key_alive(store, jobs, running, owner_sql):
    _, key = jobs.claim(running)
    owner_sql(
        "UPDATE api_keys SET expires_at = now() WHERE tenant_id = %(tenant)s AND role = 'job'"
    )
    with pytest.raises(keepwell.AccessDenied):
        store.with_key(key)
    jobs.library_query(
        "SELECT procrastinate_update_heartbeat_v1(id) FROM procrastinate_workers", {}
    )
    assert store.with_key(key).scope(user="ana-lindqvist").recall("hello")


@pytest.mark.parametrize("who", ["no key", "app", "bound worker", "another tenant"])
def test_nobody_else_can_read_change_or_claim_a_job(who, store, running, sql_with, new_tenant):
    key = {
        "no key": lambda: None,
        "app": lambda: store.keys.create("app").api_key,
        "bound worker": lambda: store.keys.create("worker", user="bo").api_key,
        "another tenant": new_tenant,
    }[who]()
    with sql_with(key) as sql:
        for statement in (
            "TABLE procrastinate_jobs",
            "TABLE procrastinate_workers",
            "UPDATE procrastinate_jobs SET status = 'failed'",
            "DELETE FROM procrastinate_workers",
        ):
            assert sql.execute(statement).rowcount == 0, statement
    with sql_with(key) as sql, pytest.raises(InsufficientPrivilege):
        sql.execute("SELECT claim_job(%s, 'x')", [running])


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO procrastinate_jobs (queue_name, task_name) VALUES (worker_tenant(), 'x')",
        "SELECT procrastinate_defer_periodic_job_v2('1', NULL, NULL, 'x', 0, '', 0, '{}')",
        "UPDATE procrastinate_jobs SET args = '{}'",
        "UPDATE procrastinate_jobs SET queue_name = worker_tenant() + 1",
        "UPDATE procrastinate_jobs SET lock = 'x'",
        "DELETE FROM procrastinate_jobs",
        "TABLE procrastinate_events",
        "TABLE job_states",
    ],
)
def test_not_even_a_worker_can_forge_or_redirect_a_job(statement, jobs, sql_with, worker_key):
    with sql_with(worker_key) as sql, pytest.raises(InsufficientPrivilege):
        sql.execute(statement)


def test_a_finished_job_cannot_be_brought_back(jobs, running):
    jobs.library_query(
        "SELECT procrastinate_finish_job_v1(%(id)s, 'failed', false)", {"id": running}
    )
    query = "UPDATE procrastinate_jobs SET status = 'doing' WHERE id = %(id)s RETURNING id"
    assert jobs.library_query(query, {"id": running}) == []


def test_a_listener_hears_nothing_of_jobs(mem, worker, server):
    mem.remember("We use Postgres")
    with psycopg.connect(server.url(), autocommit=True) as listener:
        listener.execute("LISTEN procrastinate_any_queue_v1")
        assert Jobs.of(worker).queue_due(None) == 2
        listener.execute("NOTIFY procrastinate_any_queue_v1, 'last'")
        assert [heard.payload for heard in listener.notifies(stop_after=1)] == ["last"]


def test_another_version_of_the_library_gets_a_new_queue_and_loses_no_work(homes, monkeypatch):
    server = EmbeddedServer(Home(homes / "home"))  # Its own, since every tenant's queue is rebuilt.
    with keepwell.connect(home=server.home.path) as store:
        store.scope(user="ana").session("s").append(user_says("hello"))
        jobs = Jobs.of(store)
        assert jobs.queue_due(None) == 2
        [me] = jobs.library_query("SELECT procrastinate_register_worker_v1() AS id", {})
        [job] = jobs.library_query("SELECT id FROM procrastinate_fetch_job_v2(NULL, %(id)s)", me)
        _, key = jobs.claim(job["id"])
        newer = queue_schema._schema() + b"ALTER TABLE procrastinate_jobs ADD novelty text;"
        with monkeypatch.context() as upgraded:
            upgraded.setattr(queue_schema, "_schema", lambda: newer)
            with pytest.raises(keepwell.Unavailable, match="keepwell db init"):
                jobs.queue_due(None)
            provision(server.owner_url())
            assert jobs.queue_due(None) == 2
            assert len(jobs.library_query("SELECT novelty FROM procrastinate_jobs", {})) == 2
        with pytest.raises(keepwell.AccessDenied):
            store.with_key(key)
        provision(server.owner_url())
        assert jobs.queue_due(None) == 2


def test_migrating_again_leaves_the_queue_alone(jobs, server):
    provision(server.owner_url())
    assert (jobs.health().waiting, jobs.queue_due(None)) == (4, 0)


@pytest.mark.parametrize(
    ("now", "night"),
    [
        ("2026-01-10T01:59", "2026-01-09T02:00"),
        ("2026-01-10T02:00", "2026-01-10T02:00"),
        ("2026-03-29T00:30", "2026-03-28T02:00"),
        ("2026-03-29T12:00", "2026-03-29T01:00"),
    ],
)
def test_night_follows_the_local_clock_through_summer_time(now, night, monkeypatch):
    with monkeypatch.context() as berlin:
        berlin.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        tzset()
        found = latest_night(datetime.fromisoformat(now).replace(tzinfo=UTC), time(3))
    tzset()
    assert found == datetime.fromisoformat(night).replace(tzinfo=UTC)
