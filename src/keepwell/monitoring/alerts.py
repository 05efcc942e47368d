"""The rules of `alerts.yml`, worked out in this process, for teams with no Prometheus."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import TypeAlias

from prometheus_client.samples import Sample

_WINDOW_SECONDS = 600
_DAY = 86_400

_Series: TypeAlias = dict[tuple[str, frozenset[tuple[str, str]]], float]


def prometheus_rules() -> str:
    return files(__package__).joinpath("alerts.yml").read_text()


@dataclass(frozen=True, slots=True, order=True)
class Alert:
    name: str
    severity: str
    summary: str


@dataclass(frozen=True, slots=True)
class _View:
    """The metrics as they are, and as they were a window ago."""

    now: _Series
    before: _Series

    def values(self, name: str) -> Iterator[tuple[dict[str, str], float]]:
        """Of a gauge its values, and of a counter how far they rose."""
        is_counter = name.endswith(("_total", "_bucket"))
        for series, value in self.now.items():
            if series[0] == f"keepwell_{name}":
                yield dict(series[1]), value - (self.before.get(series, 0) if is_counter else 0)

    def sum(self, name: str, **labels: str) -> float:
        return sum(value for own, value in self.values(name) if labels.items() <= own.items())

    def roles(self, name: str, test: Callable[[float], bool]) -> list[str]:
        return [labels["role"] for labels, value in self.values(name) if test(value)]


@dataclass(frozen=True, slots=True)
class _Rule:
    """`holds` says whether the rule holds, or lists the roles for which it does."""

    name: str
    severity: str
    for_seconds: int
    summary: str
    holds: Callable[[_View], bool | list[str]]

    def alerts(self, view: _View) -> list[Alert]:
        found = self.holds(view)
        roles = found if isinstance(found, list) else [""] * found
        name = f"Keepwell{self.name}"
        return [Alert(name, self.severity, self.summary.format(role=role)) for role in roles]


def _is_slow(view: _View) -> bool:
    bucket = "recall_seconds_bucket"
    return view.sum(bucket, le="1.0") < 0.99 * view.sum(bucket, le="+Inf")


def _finds_nothing(view: _View) -> bool:
    recalls = view.sum("recalls_total", call="recall", outcome="ok")
    return view.sum("empty_recalls_total") > max(20, recalls / 2)


RULES = (
    _Rule(
        "StoreUnreachable", "critical", 60,
        "The server cannot use its database. Check PostgreSQL and the server's key.",
        lambda view: view.sum("store_up") == 0,
    ),
    _Rule(
        "WritesFailing", "critical", 0,
        "Writes are failing, so memories are being lost. Read the server's log.",
        lambda view: view.sum("writes_total", outcome="failed") > 0,
    ),
    _Rule(
        "RecallsFailing", "critical", 0,
        "Recalls are failing. Read the server's log.",
        lambda view: view.sum("recalls_total", outcome="failed") > 0,
    ),
    _Rule(
        "RoleLostAccess", "critical", 0,
        "The role {role} has lost access. Run `keepwell roles check`.",
        lambda view: view.roles("canary_ok", lambda ok: not ok),
    ),
    _Rule(
        "CanarySilent", "warning", 0,
        "The canary is not running. Check the log, and that the server has an admin key.",
        lambda view: view.sum("canary_age_seconds") > 900,
    ),
    _Rule(
        "Denials", "warning", 0,
        "Many calls by {role} are denied. Check that client's key and rights.",
        lambda view: view.roles("denials_total", lambda denials: denials > 20),
    ),
    _Rule(
        "RecallSlow", "warning", 600,
        "The slowest recalls take over a second. Check the load on the server.",
        _is_slow,
    ),
    _Rule(
        "RecallsEmpty", "warning", 600,
        "Most recalls find nothing. Check that clients read the scopes they write to.",
        _finds_nothing,
    ),
    _Rule(
        "ReviewBacklog", "warning", 3600,
        "Proposals are waiting, and will lapse. Run `keepwell review`.",
        lambda view: view.sum("review_backlog") > 100
        or view.sum("review_oldest_seconds") > 14 * _DAY,
    ),
    _Rule(
        "JobsFailing", "warning", 600,
        "Nightly jobs are failing. Read the worker's log.",
        lambda view: view.sum("jobs_failing") > 0,
    ),
    _Rule(
        "ConsolidationStalled", "warning", 3600,
        "Nothing has been consolidated for two days. Check that `keepwell worker` runs.",
        lambda view: view.sum("last_consolidation_age_seconds") > 2 * _DAY,
    ),
)  # fmt: skip


class Evaluator:
    """Remembers enough of the past to say which alerts are firing."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, _Series]] = deque()
        self._holding_since: Mapping[Alert, float] = {}

    def firing(self, samples: Iterable[Sample], seconds: float) -> set[Alert]:
        """The alerts that fire, given the samples taken at the time `seconds`."""
        series = {(s.name, frozenset(s.labels.items())): s.value for s in samples}
        self._past.append((seconds, series))
        while len(self._past) > 2 and self._past[1][0] <= seconds - _WINDOW_SECONDS:
            self._past.popleft()
        view = _View(series, self._past[0][1])
        holding = {alert: rule for rule in RULES for alert in rule.alerts(view)}
        since = self._holding_since = {a: self._holding_since.get(a, seconds) for a in holding}
        return {a for a, rule in holding.items() if seconds - since[a] >= rule.for_seconds}
