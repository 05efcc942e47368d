import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

import keepwell
from keepwell.worker import job_health

from support import texts, user_says

RULE = "From now on, always use pnpm instead of npm."


@pytest.fixture
def node(server, api_key, homes):
    """Starts a process that shares nothing with the others but the database."""
    with ExitStack() as started:

        def start(*arguments):
            settings = {"KEEPWELL_URL": server.url(), "KEEPWELL_API_KEY": api_key}
            process = subprocess.Popen(
                [sys.executable, "-m", "keepwell", *arguments],
                env={**os.environ, **settings, "KEEPWELL_HOME": str(homes / "unused")},
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            )
            started.enter_context(process)
            started.callback(process.kill)
            return process

        yield start


def test_two_servers_and_two_workers_act_as_one(node, store, api_key):
    servers = [node("serve", "--port", "0", "--watch-seconds", "0") for _ in range(2)]
    urls = [server.stdout.readline().split()[-1] for server in servers]
    users = [f"user{number}" for number in range(6)]
    with (
        keepwell.connect(urls[0], api_key=api_key) as one,
        keepwell.connect(urls[1], api_key=api_key) as other,
    ):
        for user in users:
            assert other.scope(user=user).recall("pnpm") == []
            one.scope(user=user).session("s").append(user_says(RULE))
            assert texts(other.scope(user=user).recall("pnpm")) == [RULE]

        workers = [node("worker", "--once") for _ in range(2)]
        assert [worker.wait() for worker in workers] == [0, 0]
        assert job_health(store).waiting == 0
        for user in users:
            mem = other.scope(user=user)
            [record] = mem.records()
            assert (len(mem.runs()), len(mem.history(record.id))) == (1, 1)
        assert one.scope(user=user).recall("pnpm")
        mem.revoke(record.id)
        assert one.scope(user=user).recall("pnpm") == []
