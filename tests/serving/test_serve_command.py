import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import psycopg
import pytest

import keepwell
from keepwell.db.embedded.companions import stop_companions

from support import user_says, wait_until


@pytest.fixture
def served(server, api_key, tmp_path, request):
    """The real command, its URL and the file that it logs to."""
    settings = {"KEEPWELL_HOME": str(server.home.path), "KEEPWELL_API_KEY": api_key}
    command = [sys.executable, "-m", "keepwell", "serve", "--port", "0", "--watch-seconds", "0"]
    command += getattr(request, "param", [])
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            command, env=os.environ | settings, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            yield process, process.stdout.readline().split()[-1], tmp_path / "log"
        finally:
            process.kill()


def test_it_serves_on_loopback_logs_json_and_ends_with_its_home(served, server, api_key):
    process, url, log = served
    assert url.startswith("http://127.0.0.1:")
    with keepwell.connect(url, api_key=api_key) as store:
        assert list(store.scope(user="ana").records()) == []
        assert stop_companions(server.home) == 1
    assert process.poll() is not None
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert ("/v1/records", 200) in [(line.get("route"), line.get("status")) for line in lines]


def test_sigterm_ends_it_even_while_a_request_is_stuck_in_the_database(served, server, post):
    process, url, _ = served

    def ask():
        with suppress(Exception):
            post("blocks/list", at=url)

    with psycopg.connect(server.owner_url()) as owner:
        owner.execute("LOCK keepwell.blocks")
        threading.Thread(target=ask, daemon=True).start()
        deadline = time.monotonic() + 60
        while not owner.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        process.terminate()
        assert process.wait(60) == 0


def test_a_port_that_is_taken_gets_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "--port" in result.err


def test_a_write_cut_short_by_a_kill_can_be_repeated_at_once(served, server, post, mem):
    process, url, _ = served

    def append(**options):
        return post("session/append", session_id="s", messages=user_says("hi"), once="a", **options)

    with psycopg.connect(server.owner_url()) as owner, ThreadPoolExecutor(1) as thread:
        owner.execute("LOCK keepwell.replies IN SHARE MODE")  # It stops after the write itself.
        first = thread.submit(append, at=url)
        waiting = "SELECT FROM pg_locks WHERE locktype = 'relation' AND NOT granted"
        wait_until(lambda: owner.execute(waiting).rowcount, while_alive=process)
        assert append().status_code == 409
        process.kill()
        assert isinstance(first.exception(), httpx.TransportError)
    wait_until(lambda: append().status_code == 200)
    assert len(mem.session("s").messages()) == 1


@pytest.mark.parametrize("served", [["--workers", "2"]], indirect=True)
def test_workers_are_replaced_counted_together_and_end_with_the_server(served, api_key):
    process, url, _ = served
    parent = psutil.Process(process.pid)

    def ask(times):
        for _ in range(times):
            key = {"Authorization": f"Bearer {api_key}"}
            httpx.post(f"{url}/v1/store/whoami", headers=key, timeout=60).raise_for_status()

    def counted(times):
        line = f'requests_total{{route="/v1/store/whoami",status="200"}} {times}.0'
        return line in httpx.get(f"{url}/metrics", timeout=60).text

    wait_until(lambda: len(parent.children()) == 2)
    first = parent.children()
    for worker in first:  # Each in turn is the only one that can answer.
        worker.suspend()
        ask(2)
        worker.resume()
    wait_until(lambda: all(counted(4) for _ in range(5)))
    first[0].kill()
    wait_until(lambda: len(parent.children()) == 2 and first[0] not in parent.children())
    last = parent.children()
    process.kill()
    wait_until(lambda: not any(one.is_running() and one.status() != "zombie" for one in last))
