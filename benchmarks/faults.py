"""Kill each part of a busy store in mid-work, then check that nothing is lost or doubled.

python benchmarks/faults.py --kills 100
"""

import argparse
import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import httpx
import psycopg

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer

FAULTS = ("writer", "worker", "server", "postgres", "connections")
CLIENTS = ("writer", "remote")
PATIENCE_SECONDS = 180
HTTP = httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False)


def write_for_ever(user: str, journal: Path) -> None:
    """Write numbered turns and records, retrying each until it is confirmed."""
    store = None
    with journal.open("a", buffering=1) as log:
        for number in count(len(confirmed(journal))):
            while True:
                try:
                    store = store or keepwell.connect()
                    mem = store.scope(user=user)
                    session, turn = f"s{number // 10}", {"role": "user", "content": rule(number)}
                    if user == "remote":
                        post_once(user, session, turn, key=str(number))
                    else:
                        mem.session(session).append([{**turn, "id": str(number)}])
                    mem.remember(f"ticket{number}")
                    break
                except keepwell.Unavailable:
                    log.write("unavailable\n")
                    time.sleep(0.1)
            log.write(f"{number}\n")


def post_once(user: str, session: str, turn: dict[str, str], key: str) -> None:
    """Append a turn that has no id, so that only the idempotency key keeps it from doubling."""
    headers = {"Authorization": f"Bearer {os.environ['KEEPWELL_API_KEY']}", "Idempotency-Key": key}
    body = {"scope": {"user": user}, "session_id": session, "messages": [turn]}
    url = f"{os.environ['KEEPWELL_URL']}/v1/session/append"
    try:
        response = HTTP.post(url, json=body, headers=headers)
    except httpx.TransportError as error:
        raise keepwell.Unavailable(str(error)) from error
    if response.json().get("code") == keepwell.Unavailable.code:
        raise keepwell.Unavailable(response.text)
    response.raise_for_status()


def rule(number: int) -> str:
    return f"From now on, always lint the module m{number} before a commit."


def confirmed(journal: Path) -> list[int]:
    return [int(line) for line in journal.read_text().split() if line.isdigit()]


class Rig:
    """A store with a direct writer, a worker, an HTTP server and a writer that goes through it."""

    def __init__(self, folder: Path) -> None:
        self.postgres = EmbeddedServer(Home(folder / "home"))
        self.journals = {client: folder / client for client in CLIENTS}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        key = {"KEEPWELL_API_KEY": self.postgres.api_key()}
        direct = {**key, "KEEPWELL_URL": self.postgres.url()}
        remote = {**key, "KEEPWELL_URL": f"http://127.0.0.1:{port}"}
        self._parts = {
            "server": (["-m", "keepwell", "serve", "--port", port, "--watch-seconds", 0], direct),
            "worker": (["-m", "keepwell", "worker", "--now"], direct),
            "writer": ([__file__, "--write", self.journals["writer"]], direct),
            "remote": ([__file__, "--write", self.journals["remote"]], remote),
        }
        self._log = (folder / "log").open("a")
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        for journal in self.journals.values():
            journal.touch()
        for part in self._parts:
            self.start(part)

    def start(self, part: str) -> None:
        arguments, settings = self._parts[part]
        self.running[part] = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env={**os.environ, **settings},
            stdout=self._log,
            stderr=self._log,
        )

    def inflict(self, fault: str) -> None:
        if fault == "postgres":
            pid = (self.postgres.home.data / "postmaster.pid").read_text().split()[0]
            os.kill(int(pid), signal.SIGKILL)
            time.sleep(0.5)
            self.postgres.url()
        elif fault == "connections":
            self._as_owner(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE usename = 'keepwell_app'"
            )
        else:
            if fault == "worker":
                self._wait(self._worker_has_a_job)
            self.running[fault].kill()
            self.running[fault].wait()
            if fault == "worker":  # Spares the wait for its heartbeat to be missed.
                self._as_owner("UPDATE keepwell.procrastinate_workers SET last_heartbeat = 'epoch'")
            self.start(fault)

    def wait_for_progress(self) -> None:
        """Both clients confirm another write, and neither has had to be restarted for it."""
        for journal in self.journals.values():
            before = len(confirmed(journal))
            self._wait(lambda: len(confirmed(journal)) > before)  # noqa: B023

    def stop(self) -> None:
        for process in self.running.values():
            process.kill()
            process.wait()

    def _worker_has_a_job(self) -> bool:
        if self.running["worker"].poll() is not None:
            self.start("worker")
        return self._as_owner("SELECT FROM keepwell.procrastinate_jobs WHERE status = 'doing'") > 0

    def _as_owner(self, query: str) -> int:
        with psycopg.connect(self.postgres.owner_url()) as owner:
            return owner.execute(query).rowcount

    def _wait(self, condition) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            died = [p for p in ("server", *CLIENTS) if self.running[p].poll() is not None]
            if died or time.monotonic() > deadline:
                log = Path(self._log.name).read_text()[-3000:]
                raise RuntimeError(f"No recovery; ended by themselves: {died}\n{log}")
            time.sleep(0.02)


def examine(rig: Rig) -> dict[str, int]:
    totals = Counter(confirmed=0, lost=0, doubled=0, unavailable=0)
    with keepwell.connect(home=rig.postgres.home.path) as store:
        for user, journal in rig.journals.items():
            mem = store.scope(user=user)
            mem.consolidate()
            everything = mem.export()
            turns = Counter(turn["text"] for turn in everything["turns"])
            records = Counter(record["text"] for record in everything["records"])
            for number in confirmed(journal):
                totals["confirmed"] += 2
                totals["lost"] += (rule(number) not in turns) + (f"ticket{number}" not in records)
            totals["doubled"] += sum(times > 1 for times in [*turns.values(), *records.values()])
            totals["unavailable"] += journal.read_text().count("unavailable")
    return totals


def run(kills: int, seed: int) -> dict[str, object]:
    chance = random.Random(seed)
    dealt: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="kw-faults-", dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        rig = Rig(Path(folder))
        try:
            while dealt.total() - dealt["connections"] < kills:
                for fault in chance.sample(FAULTS, len(FAULTS)):
                    rig.wait_for_progress()
                    time.sleep(chance.uniform(0, 0.2))
                    rig.inflict(fault)
                    dealt[fault] += 1
            rig.wait_for_progress()
            rig.stop()
            return {"faults": dealt, **examine(rig)}
        finally:
            rig.stop()
            rig.postgres.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write_for_ever(options.write.name, options.write)
    print(json.dumps(run(options.kills, options.seed)))
