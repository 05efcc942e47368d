"""The handle on a tenant's job queue. Its calls require a key with the right `work`."""

from datetime import time, timedelta
from typing import Any, Self

from keepwell.db import jobs
from keepwell.domain.errors import InvalidInput
from keepwell.domain.job import JobHealth, Overdue, latest_night
from keepwell.handles.base import KeyHandle


class Jobs(KeyHandle):
    """The queue as a worker sees it: ids and counts, and no memory."""

    @classmethod
    def of(cls, store: object) -> Self:
        if not isinstance(store, KeyHandle):
            raise InvalidInput(
                "Jobs run beside the database, not over HTTP. Give a postgresql:// URL."
            )
        return cls(store._backend, store._caller)

    def queue_due(self, at: time | None) -> int:
        """Queue what has not run since the clock last showed `at`; for None, everything."""
        with self._begin() as tx:
            now = jobs.now(tx)
            return jobs.queue_due(tx, now if at is None else latest_night(now, at))

    def hasten_retries(self) -> None:
        """End the wait of each job that has failed and is to be tried again."""
        with self._begin() as tx:
            jobs.hasten_retries(tx)

    def claim(self, job_id: int) -> tuple[str, str] | None:
        """A running job's user and a short-lived key for them; None if they have been erased."""
        with self._begin() as tx:
            return jobs.claim(tx, job_id)

    def health(self) -> JobHealth:
        with self._begin() as tx:
            return jobs.health(tx)

    def overdue(self, first_patience: timedelta, patience: timedelta) -> Overdue:
        """Who has waited longer than this for their first job, or for a later one."""
        with self._begin() as tx:
            return jobs.overdue(tx, first_patience, patience)

    def library_query(self, query: str, values: dict[str, object]) -> list[dict[str, Any]]:
        """Run a statement of Procrastinate's. It states no scope, so it can see no memory."""
        with self._begin() as tx:
            return jobs.library_query(tx, query, values)
