"""Several processes on one listening socket. One that dies is replaced."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

_log = logging.getLogger("keepwell.http")

_RESTART_PAUSE_SECONDS = 1


def run_workers(work: Callable[[], None], count: int) -> None:
    """Run `work` in `count` forked processes, until a signal's handler unwinds this one."""
    workers: dict[int, BaseProcess] = {}
    try:
        while True:
            while len(workers) < count:
                worker = multiprocessing.get_context("fork").Process(target=_run, args=[work])
                worker.start()
                workers[worker.sentinel] = worker
            for sentinel in wait(list(workers)):
                ended = workers.pop(sentinel)  # type: ignore[arg-type]
                ended.join()
                _log.error("a worker ended", extra={"fields": {"status": ended.exitcode}})
            time.sleep(_RESTART_PAUSE_SECONDS)
    finally:
        for running in workers.values():
            running.terminate()
        for running in workers.values():
            running.join()


def _run(work: Callable[[], None]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    work()
