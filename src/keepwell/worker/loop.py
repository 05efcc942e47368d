"""A pass of the worker: recover what a dead worker held, queue what is due, and run it."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import time
from threading import Event

from procrastinate import App, JobContext, RetryStrategy
from procrastinate.jobs import Status

from keepwell.consolidation.extractor import Extractor
from keepwell.domain.errors import AccessDenied, KeepwellError
from keepwell.domain.job import NIGHT
from keepwell.handles.jobs import Jobs
from keepwell.judge.judge import Judge
from keepwell.secrets import mask
from keepwell.store import Store
from keepwell.worker.connector import KeyedConnector
from keepwell.worker.tasks import Task, nightly_tasks

log = logging.getLogger(__name__)

# Five attempts, with waits of 34, 46, 94 and 286 seconds between them.
_RETRY = RetryStrategy(max_attempts=4, wait=30, exponential_wait=4)
_HEARTBEAT_SECONDS = 5
_DEAD_AFTER_SECONDS = 30
_SECONDS_BETWEEN_PASSES = 30


@dataclass(slots=True)
class Pass:
    """How many jobs a pass took back from dead workers, queued, and ran to each end."""

    recovered: int = 0
    queued: int = 0
    succeeded: int = 0
    failed: int = 0


def run_due(
    store: Store,
    *,
    at: time | None = NIGHT,
    retry_now: bool = False,
    check_files: bool = False,
    extractor: Extractor | Judge | None = None,
    stop: Event | None = None,
) -> Pass:
    """Run each job that has not succeeded since the clock last showed `at`; for None, every job.

    A job that fails is logged, counted and left for a later pass, after a wait that `retry_now`
    cuts short. Setting `stop` ends the pass after the current job. `check_files` is for a store
    whose cited files are on this machine.
    """
    tasks = nightly_tasks(extractor, check_files)
    if retry_now:
        Jobs.of(store).hasten_retries()
    return asyncio.run(_Runner(store, tasks).run(at, stop or Event()))


def run_forever(
    store: Store,
    stop: Event,
    *,
    at: time = NIGHT,
    check_files: bool = False,
    extractor: Extractor | Judge | None = None,
) -> None:
    """Make passes until `stop` is set. It outlasts an outage, but not the loss of its key."""
    tasks = nightly_tasks(extractor, check_files)
    while not stop.is_set():
        try:
            asyncio.run(_Runner(store, tasks).run(at, stop))
        except AccessDenied:
            raise
        except KeepwellError as error:
            log.warning("%s The worker tries again in %d s.", error, _SECONDS_BETWEEN_PASSES)
        stop.wait(_SECONDS_BETWEEN_PASSES)


class _Runner:
    def __init__(self, store: Store, tasks: dict[str, Task]) -> None:
        self._store = store
        self._tasks = tasks
        self._jobs = Jobs.of(store)
        self._done = Pass()
        self._app = App(connector=KeyedConnector(self._jobs))
        for name in tasks:
            self._app.task(name=name, retry=_RETRY, pass_context=True)(self._run_job)

    async def run(self, at: time | None, stop: Event) -> Pass:
        await self._give_up_stalled_jobs()
        # Procrastinate's own timetable would skip or replay the nights that a machine slept.
        self._done.queued = self._jobs.queue_due(at)
        worker = asyncio.create_task(
            self._app.run_worker_async(
                wait=False,
                listen_notify=False,
                install_signal_handlers=False,
                update_heartbeat_interval=_HEARTBEAT_SECONDS,
                stalled_worker_timeout=_DEAD_AFTER_SECONDS,
            )
        )
        while not worker.done() and not stop.is_set():
            await asyncio.wait([worker], timeout=0.2)
        worker.cancel()  # Procrastinate lets the current job finish.
        with suppress(asyncio.CancelledError):
            await worker
        return self._done

    async def _give_up_stalled_jobs(self) -> None:
        # The work is still due, and is queued next as a new job. Under its old id, a worker that
        # had only been asleep could wake and end its successor's attempt.
        manager = self._app.job_manager
        for job in await manager.get_stalled_jobs(seconds_since_heartbeat=_DEAD_AFTER_SECONDS):
            try:
                await manager.finish_job(job, Status.FAILED, delete_job=False)
            except KeepwellError:
                if await manager.list_jobs_async(id=job.id, status=Status.DOING.value):
                    raise
                continue  # Another worker was quicker.
            log.warning("Job %s lost its worker, and will be run again.", job.id)
            self._done.recovered += 1

    def _run_job(self, context: JobContext, scope_id: int) -> None:
        job = context.job
        assert job.id is not None
        label = f"Job {job.id} ({job.task_name}, scope {scope_id})"
        try:
            if claimed := self._jobs.claim(job.id):
                user, key = claimed
                self._tasks[job.task_name](self._store.with_key(key).scope(user=user).inspect())
        except Exception as error:
            cause = str(error) if isinstance(error, KeepwellError) else repr(error)
            log.warning("%s failed, and will be tried again: %s", label, mask(cause))
            self._done.failed += 1
            raise
        log.info("%s is done.", label)
        self._done.succeeded += 1
