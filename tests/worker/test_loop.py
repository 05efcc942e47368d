"""What a pass of the worker does, and to whom."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier, Event

import pytest

import keepwell
from keepwell.memory import Memory
from keepwell.worker import Pass, job_health, loop, run_due, run_forever

from support import texts, user_says

RULE = "From now on, always use {} instead of npm."


@pytest.fixture
def ana(store):
    return talking(store, "ana", "pnpm")


def talking(store, user, tool):
    """A user whose session differs from the others' in one word."""
    mem = store.scope(user=user, project="kite")
    mem.session("s1").append(user_says(RULE.format(tool), id="m1"))
    return mem


@pytest.fixture
def during_consolidation(monkeypatch):
    """Has each consolidation call something first, with the job's handle."""
    real = Memory.consolidate

    def arrange(action):
        def consolidate(memory, *arguments):
            action(memory)
            return real(memory, *arguments)

        monkeypatch.setattr(Memory, "consolidate", consolidate)

    return arrange


def fail(_memory):
    raise RuntimeError("out of order")


def test_a_night_turns_each_users_words_into_their_own_records(store, ana, worker):
    bo = talking(store, "bo", "yarn")
    assert run_due(worker) == Pass(queued=4, succeeded=4)
    assert texts(ana.records()) == [RULE.format("pnpm")]
    assert texts(bo.records()) == [RULE.format("yarn")]
    assert [key for key in store.keys.list() if key.role == "job"] == []


def test_one_users_jobs_leave_a_look_alikes_rows_unchanged(
    store, ana, worker, owner_sql, monkeypatch
):
    talking(store, "ana2", "yarn").remember("We use yarn", ttl=timedelta(microseconds=1))
    tables = owner_sql(
        "SELECT table_name FROM information_schema.columns WHERE table_schema = 'keepwell'"
        " AND column_name = 'scope_id' AND table_name <> 'job_states'"
    )
    theirs = "SELECT scope_id FROM scopes WHERE tenant_id = %(tenant)s AND user_label = 'ana2'"

    def rows():
        query = "SELECT xmin::text, t::text FROM {} t WHERE scope_id IN ({}) ORDER BY 2"
        return {table: owner_sql(query.format(table, theirs)) for (table,) in tables}

    def for_ana_alone(real):
        return lambda mem, *args, **kwargs: (
            mem.scope["user"] == "ana" and real(mem, *args, **kwargs)
        )

    before = rows()
    for call in ("maintain", "consolidate"):
        monkeypatch.setattr(Memory, call, for_ana_alone(getattr(Memory, call)))
    assert run_due(worker).failed == 0
    [record] = ana.records()
    assert [source.quote for source in record.sources] == [RULE.format("pnpm")]
    assert before["turns"]
    assert rows() == before


def test_the_database_stops_an_unfiltered_query_inside_a_job(
    store, ana, worker, during_consolidation
):
    ana.remember("Ana's note")
    bo = talking(store, "bo", "yarn")
    bo.remember("Bo's note")
    seen = {}

    def careless(memory):
        with memory._begin() as tx:
            read = [row["text"] for row in tx.rows("SELECT text FROM keepwell.turns")]
            changed = tx.rows("UPDATE keepwell.records SET status = status RETURNING text")
        seen[memory.scope["user"]] = read, [row["text"] for row in changed]

    during_consolidation(careless)
    assert run_due(worker).failed == 0
    assert seen == {
        "ana": ([RULE.format("pnpm")], ["Ana's note"]),
        "bo": ([RULE.format("yarn")], ["Bo's note"]),
    }


def test_running_again_adds_nothing_and_a_night_can_be_undone(ana, worker):
    run_due(worker)
    [record] = ana.records()
    assert run_due(worker) == Pass()
    assert run_due(worker, at=None) == Pass(queued=2, succeeded=2)
    assert list(ana.records()) == [record]
    assert ana.run_receipt(record.run_id).writes
    ana.undo(record.run_id)
    run_due(worker, at=None)
    assert list(ana.records()) == []


def test_a_night_expires_what_is_past_its_time(mem, worker, owner_sql):
    record = mem.remember("The freeze is on", ttl=timedelta(microseconds=1)).record
    run_due(worker)
    assert owner_sql("SELECT stage::text FROM records WHERE id = %(id)s", id=record.id) == [
        ("expired",)
    ]


def test_missed_nights_are_caught_up_once(mem, store, worker, owner_sql):
    mem.remember("We use Postgres")
    run_due(worker)
    talking(store, "ana", "pnpm")
    owner_sql(
        "UPDATE job_states SET succeeded_at = now() - interval '72 hours'"
        " WHERE tenant_id = %(tenant)s"
    )
    assert job_health(worker).last_consolidation_age >= 72 * 3600
    assert run_due(worker) == Pass(queued=2, succeeded=2)
    assert RULE.format("pnpm") in texts(mem.records())
    assert job_health(worker).last_consolidation_age < 3600
    assert run_due(worker) == Pass()


def test_two_workers_share_the_jobs_and_each_takes_effect_once(store, worker, during_consolidation):
    users = {name: talking(store, name, "pnpm") for name in ("ana", "bo", "cy", "di")}
    side_by_side, ran = Barrier(2, timeout=60), []

    def meet(memory):
        ran.append(memory.scope["user"])
        if len(ran) <= 2:
            side_by_side.wait()

    during_consolidation(meet)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(run_due, [worker, worker])
    assert (first.queued + second.queued, first.succeeded + second.succeeded) == (8, 8)
    assert sorted(ran) == list(users)
    for mem in users.values():
        [record] = mem.records()
        assert len(record.sources) == 1


def test_a_worker_taken_for_dead_can_write_nothing_when_it_wakes(
    ana, worker, owner_sql, during_consolidation, monkeypatch
):
    monkeypatch.setattr(loop, "_HEARTBEAT_SECONDS", 3600)
    successors = []

    def sleep_through_a_takeover(_memory):
        during_consolidation(lambda _: None)
        owner_sql(
            "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 hour'"
            " WHERE tenant_id = %(tenant)s"
        )
        successors.append(run_due(worker))

    during_consolidation(sleep_through_a_takeover)
    assert run_due(worker) == Pass(queued=2, succeeded=1, failed=1)
    assert successors == [Pass(recovered=1, queued=1, succeeded=1)]
    assert len(list(ana.records())) == 1
    assert job_health(worker).failing == 0


def test_a_failed_job_is_reported_and_retried_and_holds_up_nobody(
    store, ana, worker, during_consolidation, caplog
):
    bo = talking(store, "bo", "yarn")
    during_consolidation(lambda memory: memory.scope["user"] == "ana" and fail(memory))
    assert run_due(worker) == Pass(queued=4, succeeded=3, failed=1)
    assert "out of order" in caplog.text
    assert (len(list(ana.records())), len(list(bo.records()))) == (0, 1)
    assert run_due(worker) == Pass()
    health = job_health(worker)
    assert (health.waiting, health.failing, health.failures) == (1, 1, 1)

    during_consolidation(lambda _: None)
    assert run_due(worker, retry_now=True) == Pass(succeeded=1)
    assert texts(ana.records()) == [RULE.format("pnpm")]
    assert (job_health(worker).failing, job_health(worker).failures) == (0, 1)


def test_a_job_that_keeps_failing_rests_and_is_never_dropped(
    ana, worker, owner_sql, during_consolidation
):
    during_consolidation(fail)
    attempts = 0
    for _ in range(7):
        attempts += run_due(worker, retry_now=True).failed
    assert attempts == 5
    owner_sql(
        "UPDATE job_states SET failed_at = now() - interval '2 hours' WHERE tenant_id = %(tenant)s"
    )
    assert run_due(worker) == Pass(queued=1, failed=1)


def test_the_job_of_a_user_erased_meanwhile_does_nothing(store, ana, worker, during_consolidation):
    talking(store, "bo", "yarn")
    ran = []

    def erase_bo(memory):
        ran.append(memory.scope["user"])
        store.erase(user="bo")

    during_consolidation(erase_bo)
    assert run_due(worker).failed == 0
    assert (ran, store.users()) == (["ana"], ["ana"])


def test_cited_files_are_checked_only_when_asked(mem, worker, tmp_path):
    cited = tmp_path / "NOTES.md"
    cited.write_text("We release on Tuesdays")
    record = mem.remember(
        "We release on Tuesdays", sources=[keepwell.Source(path=str(cited))]
    ).record
    cited.unlink()
    run_due(worker)
    assert mem.get(record.id).status == "active"
    run_due(worker, at=None, check_files=True)
    assert mem.get(record.id).status == "stale"


def test_a_worker_outlasts_an_outage(ana, worker, monkeypatch, during_consolidation):
    real, outages, stop = loop.Jobs.queue_due, [keepwell.Unavailable("down")], Event()

    def queue_due(jobs, at):
        if outages:
            raise outages.pop()
        return real(jobs, at)

    monkeypatch.setattr(loop.Jobs, "queue_due", queue_due)
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_PASSES", 0)
    during_consolidation(lambda _: stop.set())
    run_forever(worker, stop)
    assert texts(ana.records()) == [RULE.format("pnpm")]


def test_a_key_without_the_right_is_told_so(as_role):
    with pytest.raises(keepwell.AccessDenied, match="'work'"):
        run_forever(as_role("app"), Event())
