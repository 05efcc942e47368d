"""Nightly jobs: when they fall due, and how they are faring."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

NIGHT = time(3)


@dataclass(frozen=True, slots=True, kw_only=True)
class JobHealth:
    """A tenant's jobs in figures. Ages are in seconds, and None before the first consolidation.

    `failing` counts the jobs whose latest attempt failed, and `failures` every failed attempt.
    The oldest consolidation is that of the user who has gone longest without one.
    """

    waiting: int
    running: int
    failing: int
    failures: int
    last_consolidation_age: float | None
    oldest_consolidation_age: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Overdue:
    """The `users` whose jobs should have run by now, and those of them whose turns wait for it."""

    users: int
    with_unread_turns: int


def latest_night(now: datetime, at: time = NIGHT) -> datetime:
    """The last moment, up to `now`, at which this machine's clock showed `at`."""
    today = now.astimezone().date()
    # Each day gets its own offset, so a change to or from summer time moves nothing.
    nights = (datetime.combine(today - timedelta(days), at).astimezone() for days in range(3))
    return next(night for night in nights if night <= now)
