"""The one warm process of a home. `launch.py` starts it, and it exits when idle."""

import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.agents.hook.paths import CONVERSATIONS, SOCKET, SPOOL, hooks_folder
from keepwell.agents.hook.spool import sweep
from keepwell.agents.marks import Marks
from keepwell.db.embedded.companions import registered
from keepwell.db.embedded.home import Home

_IDLE_SECONDS = 3600
_OVERTIME_SECONDS = 600
_TICK_SECONDS = 0.2
_CATCH_UP_SECONDS = 2
_FOLLOW_SECONDS = 3
_JUDGE_SECONDS = 2
_REFRESH_SECONDS = 1
_SCHEDULE_SECONDS = 300
_QUIET_SECONDS = 5
_MAX_HOOKS_AT_ONCE = 64

log = logging.getLogger("keepwell.hooks")


class Service:
    """Answers each hook on a thread of its own, and does its chores on others."""

    def __init__(self, listener: socket.socket, folder: Path, stop: threading.Event) -> None:
        # Imported late, so that `keepwell stop` can find this process while it is still loading.
        from keepwell.agents.service.registry import HandlerRegistry

        # Taken out of the environment, where they would stand in for a hook that names none.
        url, api_key = (os.environ.pop(f"KEEPWELL_{name}", None) for name in ("URL", "API_KEY"))
        self._handlers = HandlerRegistry(folder, (url or None, api_key or None))
        self._listener = listener
        self._folder = folder
        self._stop = stop
        self._last_use = time.monotonic()
        self._room = threading.BoundedSemaphore(_MAX_HOOKS_AT_ONCE)
        self._chores_running: set[str] = set()
        self._marks = Marks(folder)

    def run(self, idle_seconds: float) -> None:
        self._every(_CATCH_UP_SECONDS, self._handlers.catch_up)
        self._every(_FOLLOW_SECONDS, self._follow)
        self._every(_JUDGE_SECONDS, self._handlers.judge)
        self._every(_REFRESH_SECONDS, self._handlers.refresh_files)
        self._every(_SCHEDULE_SECONDS, self._run_schedule)
        self._listener.settimeout(_TICK_SECONDS)
        while not self._stop.is_set() and (self._folder / SOCKET).exists():
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                is_busy = self._chores_running or self._handlers.are_behind
                if self._quiet_for > idle_seconds + (_OVERTIME_SECONDS if is_busy else 0):
                    return
                continue
            self._last_use = time.monotonic()
            if self._room.acquire(blocking=False):
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()
            else:  # The store hangs. The hook spools its event and warns.
                connection.close()

    @property
    def _quiet_for(self) -> float:
        return time.monotonic() - self._last_use

    def _serve(self, connection: socket.socket) -> None:
        def send(reply: dict[str, Any]) -> None:
            connection.sendall(json.dumps(reply).encode() + b"\n")

        try:
            # A hook that was killed leaves half a request, or nobody to read the answer.
            with connection, connection.makefile("rb") as stream, suppress(OSError):
                connection.settimeout(10)
                if (line := stream.readline()).endswith(b"\n"):
                    self._handlers.serve(json.loads(line), send)
        finally:
            self._room.release()

    def _follow(self) -> None:
        if self._handlers.follow():
            self._last_use = time.monotonic()

    def _run_schedule(self) -> None:
        while self._quiet_for < _QUIET_SECONDS:  # Hooks come first.
            time.sleep(_TICK_SECONDS)
        self._handlers.run_schedule(self._stop)
        for name in (SPOOL, CONVERSATIONS):
            sweep(self._folder / name)

    def _every(self, seconds: float, chore: Callable[[], None]) -> None:
        name = chore.__name__.strip("_")

        def repeat() -> None:
            while not self._stop.is_set():
                self._chores_running.add(name)
                try:
                    chore()
                    self._marks.note_fault(name, None)
                except Exception as error:
                    log.exception("%s failed, and will be tried again.", name)
                    self._marks.note_fault(name, error)
                self._chores_running.discard(name)
                self._stop.wait(seconds)

        threading.Thread(target=repeat, name=name, daemon=True).start()


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    home = Home()
    folder = Path(hooks_folder(home.path))
    idle_seconds = float(os.environ.get("KEEPWELL_IDLE_SECONDS") or _IDLE_SECONDS)
    with registered(home), socket.socket(fileno=int(sys.argv[1])) as listener:
        Service(listener, folder, stop).run(idle_seconds)
        (folder / SOCKET).unlink(missing_ok=True)
    os._exit(0)  # A thread may be stuck on a hung store, and all progress is already saved.


if __name__ == "__main__":
    main()
