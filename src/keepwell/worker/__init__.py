"""The nightly worker: maintenance and consolidation, for one user at a time."""

from keepwell.domain.job import JobHealth
from keepwell.handles.jobs import Jobs
from keepwell.store import Store
from keepwell.worker.loop import Pass, run_due, run_forever

__all__ = ["JobHealth", "Pass", "job_health", "run_due", "run_forever"]


def job_health(store: Store) -> JobHealth:
    """Failures and the age of the last consolidation in the store's tenant, for monitoring."""
    return Jobs.of(store).health()
