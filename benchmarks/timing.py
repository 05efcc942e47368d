"""Timing calls that are compared with each other."""

import statistics
import time
from collections.abc import Callable, Sequence


def medians(calls: Sequence[Callable[[int], object]], rounds: int) -> list[float]:
    """Each call's median in ms. They take turns, so that a slow moment hits all alike."""
    seconds: list[list[float]] = [[] for _ in calls]
    for number in range(rounds + 3):
        for call, own in zip(calls, seconds, strict=True):
            started = time.perf_counter()
            call(number)
            own.append(time.perf_counter() - started)
    return [1000 * statistics.median(own[3:]) for own in seconds]
