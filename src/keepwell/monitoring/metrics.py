"""The metrics of this process. Every label comes from a fixed list or is a role's name."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Histogram, start_http_server

from keepwell.domain.errors import Unavailable
from keepwell.domain.record import Outcome

# Not the default registry, so that an application chooses whether to export these.
REGISTRY = CollectorRegistry()

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

WRITES = Counter(
    "keepwell_writes", "Writes and reviews, by what became of them.", ["outcome"], registry=REGISTRY
)
RECALL_SECONDS = Histogram(
    "keepwell_recall_seconds",
    "Time to recall or to build a context.",
    buckets=_SECONDS,
    registry=REGISTRY,
)
EMPTY_RECALLS = Counter("keepwell_empty_recalls", "Recalls that found nothing.", registry=REGISTRY)
RECALLS = Counter(
    "keepwell_recalls",
    "Recalls and contexts, by how they ended.",
    ["call", "outcome"],
    registry=REGISTRY,
)
DENIALS = Counter(
    "keepwell_denials", "Calls denied, by the role of the key.", ["role"], registry=REGISTRY
)
REQUESTS = Counter(
    "keepwell_http_requests", "HTTP requests answered.", ["route", "status"], registry=REGISTRY
)
REQUEST_SECONDS = Histogram(
    "keepwell_http_request_seconds",
    "Time to answer an HTTP request.",
    buckets=_SECONDS,
    registry=REGISTRY,
)

NO_ROLE = "(bad key)"

# A series that is born at 1 shows no increase, so the first failure would raise no alert.
for _outcome in (*Outcome, "appended", "refused", "denied", "invalid", "failed"):
    WRITES.labels(_outcome)
for _call in ("recall", "context"):
    for _outcome in ("ok", "denied", "invalid", "failed"):
        RECALLS.labels(_call, _outcome)
for _role in ("agent", "app", "reviewer", "worker", "admin", NO_ROLE):
    DENIALS.labels(_role)


@dataclass(frozen=True, slots=True)
class Latency:
    """A histogram. Each bucket is its upper bound in seconds, and the calls in it alone."""

    buckets: list[tuple[float, int]]
    seconds: float

    @property
    def count(self) -> int:
        return sum(calls for _, calls in self.buckets)

    def quantile(self, share: float) -> float | None:
        """The bound that `share` of the calls stayed within, or None if there were none."""
        left = max(1, math.ceil(share * self.count))
        for bound, calls in self.buckets:
            left -= calls
            if left <= 0:
                return bound
        return None


@contextmanager
def exported(host: str, port: int) -> Iterator[None]:
    """Serve the metrics during the block, for a process with no API."""
    try:
        server, _ = start_http_server(port, host, REGISTRY)
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on {host} port {port}: {error.strerror}. Choose another."
        ) from error
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


def recall_latency() -> Latency:
    """How long this process's recalls have taken since it started."""
    [family] = RECALL_SECONDS.collect()
    buckets, below, seconds = [], 0, 0.0
    for sample in family.samples:
        if sample.name.endswith("_bucket"):
            buckets.append((float(sample.labels["le"]), int(sample.value) - below))
            below = int(sample.value)
        elif sample.name.endswith("_sum"):
            seconds = sample.value
    return Latency(buckets, seconds)


def totals(counter: Counter, label: str = "") -> dict[str, int]:
    """A counter's totals in this process, by one of its labels."""
    [family] = counter.collect()
    found: dict[str, int] = {}
    for sample in family.samples:
        if sample.name.endswith("_total"):
            value = sample.labels.get(label, "")
            found[value] = found.get(value, 0) + int(sample.value)
    return found
