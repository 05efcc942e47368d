"""The processes of a soak. Each is forked from one that has the store open, and inherits it."""

import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event, Thread
from typing import Self

import keepwell
from keepwell import http
from keepwell.worker import run_due
from soak.client import Client, Shared
from soak.database import EmbeddedDatabase
from soak.journal import Call, Journal
from soak.model import KILL

_CLIENTS = ("direct", "other direct", "remote")
_THREADS = 3
_PATIENCE_SECONDS = 600

_fork = multiprocessing.get_context("fork")


class Rig:
    """Two processes of direct clients, one of HTTP clients, their server, and a worker."""

    seconds_between_passes = 120

    def __init__(self, database: EmbeddedDatabase, journals: Path, users: int, seed: int) -> None:
        self._database, self._journals = database, journals
        self._journal = Journal(journals / "rig.jsonl")
        done = _fork.RawArray("q", len(_CLIENTS) * _THREADS + 1)  # The last place is the rig's.
        self._shared = Shared(database, users, done, merges=_fork.RawArray("q", 1))
        self._numbers = count(seed * 10**4, _THREADS)
        self._running: dict[str, multiprocessing.process.BaseProcess] = {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.faults: dict[str, Callable[[], object]] = {
            **{part: partial(self._restart, part) for part in ("direct", "remote", "server")},
            "worker": self._kill_worker_in_a_job,
            **database.faults,
        }

    def __enter__(self) -> Self:
        self._store = self._database.connect()
        self._store.scope(user="first").remember("This loads what every process needs.")
        self._store.scope(user="first").recall("process")
        self._app = http.create_app(self._store)
        for part in ("server", *_CLIENTS, "worker"):
            self._start(part)
        return self

    def __exit__(self, *_: object) -> None:
        self._kill_all()
        self._store.close()

    @property
    def done(self) -> int:
        return sum(self._shared.done)

    def wait_for(self, operations: int, stop: Event) -> None:
        """Until that many are done, and every thread has had an answer since this was called."""
        *before, _ = self._shared.done

        def all_recovered() -> bool:
            return all(now > then for now, then in zip(self._shared.done, before, strict=False))

        self._wait(all_recovered)
        while self.done < operations and not stop.is_set():
            self._wait(lambda so_far=self.done: self.done > so_far)

    def inflict(self, fault: str) -> None:
        with self._journal.noting(Call(KILL)):
            self.faults[fault]()

    def finish(self) -> None:
        """End the clients in mid-work, and read everything back."""
        self._kill_all()
        client = Client(self._store, self._journal, self._shared, -1, next(self._numbers))
        for user in range(self._shared.users):
            client.list_everything(f"u{user}")

    def _start(self, part: str) -> None:
        own = {"server": self._serve, "worker": self._work}
        work = own.get(part) or partial(self._call, part, next(self._numbers))

        def run() -> None:
            os.setpgrp()  # Ctrl-C is for the rig alone.
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            logging.disable(logging.ERROR)  # Outages are logged, and the journals have them too.
            work()

        self._running[part] = _fork.Process(target=run, daemon=True)
        self._running[part].start()

    def _serve(self) -> None:
        http.serve(self._app, port=self._port)

    def _work(self) -> None:
        while True:
            try:
                run_due(self._store, at=None, retry_now=True)
                time.sleep(self.seconds_between_passes)
            except keepwell.Unavailable:
                time.sleep(1)

    def _call(self, part: str, number: int) -> None:
        store = self._remote_store() if part == "remote" else self._store
        journal, first = Journal(self._journals / f"{number}.jsonl"), _CLIENTS.index(part)

        def call_for_ever(thread: int) -> None:
            client = Client(
                store, journal, self._shared, first * _THREADS + thread, number + thread
            )
            while True:
                client.step()

        threads = [Thread(target=call_for_ever, args=[n]) for n in range(_THREADS)]
        for thread in threads:
            thread.start()
        threads[0].join()

    def _remote_store(self) -> keepwell.Store:
        while True:
            with suppress(keepwell.Unavailable):
                url = f"http://127.0.0.1:{self._port}"
                return keepwell.connect(url, api_key=self._database.api_key)

    def _restart(self, part: str) -> None:
        self._running[part].kill()
        self._running[part].join()
        if part == "worker":  # Spares the wait for its heartbeat to be missed.
            self._database.as_owner(
                "UPDATE keepwell.procrastinate_workers SET last_heartbeat = 'epoch'"
            )
        self._start(part)

    def _kill_worker_in_a_job(self) -> None:
        self._restart("worker")  # It may have been between passes.
        doing = (
            "SELECT FROM keepwell.procrastinate_jobs j JOIN keepwell.procrastinate_workers w"
            " ON w.id = worker_id WHERE status = 'doing' AND last_heartbeat > 'epoch'"
        )
        self._wait(lambda: self._database.as_owner(doing) > 0)
        self._restart("worker")

    def _kill_all(self) -> None:
        for process in self._running.values():
            process.kill()
            process.join()

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            ended = [part for part, process in self._running.items() if not process.is_alive()]
            if ended or time.monotonic() > deadline:
                raise RuntimeError(f"No recovery. Ended by themselves: {ended}")
            time.sleep(0.05)
