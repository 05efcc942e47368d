"""Concurrent clients read and write through a real `keepwell serve` on loopback.

    python benchmarks/http_load.py [--seconds 60] [--clients 32] [--workers 1]

Each client is one user. All work in one project and on the same topics, and each text names its
owner, so a row that crossed over would both rank well and be recognised. Half of the clients have a
key bound to their user, and the others share one application key. It exits with 1 on any error or
foreign row.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer

MIX = {"recall": 50, "context": 15, "get": 10, "remember": 15, "append": 10}
SERVICES = ["billing", "search", "checkout", "mail", "reports", "sign-in", "uploads", "chat"]
CHORES = ["deploy", "backup", "load test", "migration", "review", "rollback", "audit", "release"]
OWNER = re.compile(r"owner\d+")


class Client:
    def __init__(self, store, number):
        self.user = f"owner{number}"
        self.mem = store.scope(user=self.user, project="kite")
        self.random = random.Random(number)
        self.seconds = defaultdict(list)
        self.errors = Counter()
        self.rows = self.foreign_rows = 0
        self.ids = []
        self.remember()

    def run(self, deadline):
        while time.perf_counter() < deadline:
            [call] = self.random.choices(list(MIX), list(MIX.values()))
            started = time.perf_counter()
            try:
                text = getattr(self, call)()
            except keepwell.KeepwellError as error:
                self.errors[f"{call}: {error}"] += 1
                continue
            self.seconds[call].append(time.perf_counter() - started)
            owners = OWNER.findall(text)
            self.rows += len(owners)
            self.foreign_rows += sum(owner != self.user for owner in owners)

    def recall(self):
        return " ".join(hit.text for hit in self.mem.recall(f"When is the {self.topic()}?"))

    def context(self):
        return " ".join(hit.text for hit in self.mem.context(f"Plan the {self.topic()}").hits)

    def get(self):
        return self.mem.get(self.random.choice(self.ids)).text

    def remember(self):
        record = self.mem.remember(self.statement()).record
        self.ids.append(record.id)
        return record.text

    def append(self):
        self.mem.session("s").append([{"role": "user", "content": self.statement()}])
        return ""

    def topic(self):
        return f"{self.random.choice(SERVICES)} {self.random.choice(CHORES)}"

    def statement(self):
        return f"Ticket {self.random.randrange(10**6)} of {self.user} covers the {self.topic()}."


@contextmanager
def server(workers):
    """A fresh store with the real command serving it, at its default limits."""
    folder = Path(tempfile.mkdtemp(prefix="kw-load-", dir="/tmp"))
    folder.chmod(0o711)
    home = folder / "home"
    settings = {
        k: v for k, v in os.environ.items() if k not in ("KEEPWELL_URL", "KEEPWELL_API_KEY")
    }
    command = [sys.executable, "-m", "keepwell", "serve", "--port", "0", "--workers", str(workers)]
    try:
        with (
            (folder / "log").open("w") as log,
            subprocess.Popen(
                command,
                env=settings | {"KEEPWELL_HOME": str(home)},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process,
        ):
            try:
                if not (announced := process.stdout.readline()):
                    sys.exit((folder / "log").read_text())
                yield announced.split()[-1], EmbeddedServer(Home(home)).api_key()
            finally:
                process.terminate()
    finally:
        EmbeddedServer(Home(home)).stop()
        shutil.rmtree(folder)


def refused_by(url):
    """The server's own count, which includes what a client's retry would hide."""
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics", timeout=60).text)
    return sum(
        int(sample.value)
        for family in families
        for sample in family.samples
        if sample.name == "keepwell_http_requests_total" and sample.labels["status"] != "200"
    )


def print_row(name, seconds, took):
    if len(seconds) > 1:
        cuts = statistics.quantiles(seconds, n=100, method="inclusive")
        figures = f"{len(seconds) / took:9.1f} {cuts[49] * 1000:8.0f} {cuts[98] * 1000:8.0f}"
        print(f"{name:9} {len(seconds):7} {figures}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()

    with (
        server(options.workers) as (url, admin_key),
        keepwell.connect(url, api_key=admin_key) as admin,
    ):
        httpx.get(f"{url}/readyz", timeout=300).raise_for_status()
        shared = admin.keys.create("app").api_key
        keys = [
            admin.keys.create("app", user=f"owner{number}").api_key if number % 2 else shared
            for number in range(options.clients)
        ]
        clients = [Client(keepwell.connect(url, api_key=key), n) for n, key in enumerate(keys)]
        started = time.perf_counter()
        with ThreadPoolExecutor(len(clients)) as threads:
            list(threads.map(lambda client: client.run(started + options.seconds), clients))
        took = time.perf_counter() - started
        refused = refused_by(url)

    print(
        f"{len(clients)} clients for {took:.1f} s, sharing {os.cpu_count()} cores with the server"
    )
    print(f"{'call':9} {'calls':>7} {'a second':>9} {'p50 ms':>8} {'p99 ms':>8}")
    by_call = {call: [s for client in clients for s in client.seconds[call]] for call in MIX}
    for call, seconds in by_call.items():
        print_row(call, seconds, took)
    print_row("all", [s for seconds in by_call.values() for s in seconds], took)
    errors = sum((client.errors for client in clients), Counter())
    rows, foreign = sum(c.rows for c in clients), sum(c.foreign_rows for c in clients)
    print(f"errors: {errors.total()} at the clients, {refused} answers other than 200")
    print(f"rows of another user: {foreign} of {rows:,} returned")
    for error, times in errors.most_common(5):
        print(f"  {times} x {error}")
    return 1 if errors or refused or foreign or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
