"""`keepwell worker`, also as a real process that is stopped or killed."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from keepwell.db.embedded.companions import stop_companions
from keepwell.memory import Memory
from keepwell.worker import Pass, job_health, run_due

from support import free_port, texts, user_says, wait_until

RULE = "From now on, always use pnpm instead of npm."


@pytest.fixture
def worker_process(server, worker_key):
    @contextmanager
    def start(*options, **settings):
        own = {"KEEPWELL_HOME": str(server.home.path), "KEEPWELL_API_KEY": worker_key}
        command = [sys.executable, "-m", "keepwell", "worker", *options]
        with subprocess.Popen(command, env={**os.environ, **own, **settings}) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def test_once_runs_what_is_due_and_exits(cli, mem):
    mem.session("s").append(user_says(RULE))
    assert cli("worker", "--once").out == "Ran 2 jobs; 0 failed.\n"
    assert texts(mem.records()) == [RULE]
    assert "Nothing is due" in cli("worker", "--once").out
    assert cli("worker", "--now", "--json").json["succeeded"] == 2


def test_a_failed_job_shows_in_the_exit_status_and_runs_again_on_request(cli, mem, monkeypatch):
    mem.session("s").append(user_says(RULE))
    monkeypatch.setenv("KEEPWELL_LLM_COMMAND", "false")
    result = cli("worker", "--once")
    assert (result.status, result.out) == (1, "Ran 2 jobs; 1 failed.\n")
    monkeypatch.delenv("KEEPWELL_LLM_COMMAND")
    assert cli("worker", "--once").out == "Ran 1 job; 0 failed.\n"
    assert texts(mem.records()) == [RULE]


def test_files_are_checked_for_the_embedded_store_alone(cli, mem, server, monkeypatch):
    mem.remember("We use Postgres")
    asked = []
    monkeypatch.setattr(Memory, "maintain", lambda _, check_files: asked.append(check_files))
    cli("worker", "--now")
    monkeypatch.setenv("KEEPWELL_URL", server.url())
    cli("worker", "--now")
    assert asked == [True, False]


@pytest.mark.parametrize("at", ["3", "25:00", "noon", ""])
def test_a_time_that_is_none_is_refused(cli, at):
    assert "Write it like 03:00" in cli("worker", "--once", "--at", at).err


def test_a_killed_workers_job_is_finished_by_the_next(
    mem, store, worker, worker_process, owner_sql, tmp_path
):
    mem.session("s").append(user_says(RULE))
    started = tmp_path / "started"
    hang = f"import time; open({str(started)!r}, 'w'); time.sleep(600)"
    with worker_process(KEEPWELL_LLM_COMMAND=shlex.join([sys.executable, "-c", hang])) as process:
        wait_until(started.exists, while_alive=process)
        [model] = psutil.Process(process.pid).children()
        assert run_due(worker) == Pass(), "a live worker's job is left to it"
        process.kill()
        model.kill()
    assert job_health(worker).running == 1

    owner_sql(
        "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'"
        " WHERE tenant_id = %(tenant)s"
    )
    assert run_due(worker) == Pass(recovered=1, queued=1, succeeded=1)
    assert texts(mem.records()) == [RULE]
    assert [key for key in store.keys.list() if key.role == "job"] == []


def test_stopping_the_home_ends_its_worker(mem, worker, worker_process, server):
    mem.remember("We use Postgres")
    with worker_process() as process:
        wait_until(
            lambda: job_health(worker).last_consolidation_age is not None, while_alive=process
        )
        assert stop_companions(server.home) == 1
        assert process.poll() is not None


def test_a_worker_exports_the_count_of_what_it_wrote(mem, worker, worker_process):
    for session in ("first", "second"):
        mem.session(session).append(user_says(RULE))
    port = free_port()
    with worker_process("--metrics-port", str(port)) as process:
        wait_until(lambda: job_health(worker).last_consolidation_age, while_alive=process)
        metrics = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    for outcome, writes in {"stored": 1, "duplicate": 1, "failed": 0}.items():
        assert f'keepwell_writes_total{{outcome="{outcome}"}} {writes}.0' in metrics
