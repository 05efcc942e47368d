"""The nightly worker: maintenance and consolidation, for one user at a time."""

from keepwell.domain.job import JobHealth
from keepwell.handles.jobs import Jobs
from keepwell.store import Store

__all__ = ["JobHealth", "job_health"]


def job_health(store: Store) -> JobHealth:
    """Failures and the age of the last consolidation in the store's tenant, for monitoring."""
    return Jobs.of(store).health()
