"""The numbers behind a bar chart. The template draws them as SVG."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import count
from math import inf

DAYS = 30


@dataclass(frozen=True, slots=True)
class Chart:
    """Stacked bars: each series has one count for each label."""

    labels: list[str]
    series: dict[str, list[int]]

    @property
    def totals(self) -> list[int]:
        return [sum(stack) for stack in zip(*self.series.values(), strict=True)]

    @property
    def top(self) -> int:
        """A round number that no bar passes, and whose half is whole."""
        steps: Iterable[int] = (step * 10**power for power in count() for step in (2, 4, 6, 10))
        return next(step for step in steps if step >= max(self.totals))


def first_day() -> datetime:
    """When the charted days begin. They are those of UTC."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return today - timedelta(days=DAYS - 1)


def per_day(series: Mapping[str, Mapping[date, int]]) -> Chart:
    days = [first_day().date() + timedelta(days=number) for number in range(DAYS)]
    counts = {name: [by_day.get(day, 0) for day in days] for name, by_day in series.items()}
    return Chart([f"{day.day} {day:%b}" for day in days], counts)


def bucketed(seconds: Iterable[float], bounds: Sequence[float]) -> list[tuple[float, int]]:
    """Each bound, with how many durations are within it and not within the one before."""
    counts = Counter(bisect_left(bounds, one) for one in seconds)
    return [(bound, counts[place]) for place, bound in enumerate(bounds)]


def histogram(buckets: Sequence[tuple[float, int]]) -> Chart:
    labels = ["longer" if bound == inf else f"≤ {duration(bound)}" for bound, _ in buckets]
    return Chart(labels, {"Recalls": [calls for _, calls in buckets]})


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
