"""Watching the server's tenant: the gauges, the canary, and the alerts that follow from them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from filelock import FileLock, Timeout
from prometheus_client import CollectorRegistry, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from keepwell.domain.access import Right
from keepwell.domain.errors import KeepwellError
from keepwell.handles.server_support import review_backlog
from keepwell.http.settings import Settings
from keepwell.monitoring.alerts import Evaluator
from keepwell.monitoring.metrics import REGISTRY
from keepwell.monitoring.webhook import Webhook
from keepwell.monitoring.workers import WorkerMetrics
from keepwell.store import Store
from keepwell.worker import job_health

_log = logging.getLogger("keepwell.monitoring")

_PUBLISH_SECONDS = 1


class HealthMonitor:
    """A Prometheus collector. With `watch_seconds` it also makes rounds of its own."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._every = settings.watch_seconds
        self._webhook = Webhook(settings.alert_webhook) if settings.alert_webhook else None
        self._folder = settings.workers_folder
        self._workers = WorkerMetrics(self._folder) if self._folder else None
        self._alerts_lock: object = None
        self._evaluator = Evaluator()
        self._roles_ok: dict[str, bool] = {}
        self._started = self._checked = monotonic()
        self.registry = CollectorRegistry()
        self.registry.register(self._workers or REGISTRY)
        self.registry.register(self)

    @contextmanager
    def running(self) -> Iterator[None]:
        stopped = threading.Event()

        def make_rounds() -> None:
            while not stopped.is_set():
                try:
                    self.make_round()
                except Exception:  # noqa: BLE001
                    _log.exception("a round of monitoring failed")
                stopped.wait(self._every)

        def publish(workers: WorkerMetrics) -> None:
            while not stopped.wait(_PUBLISH_SECONDS):
                workers.publish()

        if self._workers:
            threading.Thread(target=publish, args=[self._workers], daemon=True).start()
        if self._every:
            threading.Thread(target=make_rounds, name="keepwell-watch", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def make_round(self) -> None:
        self._run_canary()
        if self._webhook and self._sends_alerts():
            samples = [sample for family in self.registry.collect() for sample in family.samples]
            self._webhook.tell(self._evaluator.firing(samples, monotonic()))

    def collect(self) -> Iterator[Metric]:
        try:
            yield from self._read_store()
            is_up = True
        except KeepwellError:
            _log.exception("the store cannot be read for its gauges")
            is_up = False
        yield _gauge("store_up", "Whether the database answers the server's own key.", is_up)
        if self._every:
            about = "Whether the role could use all its rights in the canary's last round."
            roles = GaugeMetricFamily("keepwell_canary_ok", about, labels=["role"])
            for role, is_ok in self._roles_ok.items():
                roles.add_metric([role], is_ok)
            yield roles
            age = monotonic() - self._checked
            yield _gauge("canary_age_seconds", "Time since the canary last finished a round.", age)

    def _sends_alerts(self) -> bool:
        """Of several workers, the one that holds the lock does, for as long as it lives."""
        if self._folder and not self._alerts_lock:
            with suppress(Timeout):
                lock = FileLock(self._folder / "alerts.lock", thread_local=False)
                self._alerts_lock = lock.acquire(blocking=False)
        return not self._folder or bool(self._alerts_lock)

    def _run_canary(self) -> None:
        try:
            checks = self._store.roles.check()
        except KeepwellError:
            _log.exception(
                "the canary cannot run; it needs the database, the model and an admin key"
            )
            return
        failed = [check for check in checks if check.problem]
        for check in failed:
            fields = {"role": check.role, "right": check.right, "problem": check.problem}
            _log.error("a role has lost access", extra={"fields": fields})
        failing = {check.role for check in failed}
        self._roles_ok = {check.role: check.role not in failing for check in checks}
        self._checked = monotonic()

    def _read_store(self) -> Iterator[Metric]:
        """Leaves out what the server's key has no right to."""
        key = self._store.whoami()
        rights = () if key.user else key.rights
        if Right.ADMIN in rights:
            backlog = review_backlog(self._store)
            yield _gauge("review_backlog", "Records that wait for review.", backlog.waiting)
            yield _gauge("review_oldest_seconds", "The longest wait.", backlog.oldest_seconds)
        if Right.WORK in rights:
            jobs = job_health(self._store)
            yield _gauge("jobs_waiting", "Jobs that no worker has taken yet.", jobs.waiting)
            yield _gauge("jobs_failing", "Jobs whose latest attempt failed.", jobs.failing)
            yield CounterMetricFamily("keepwell_job_failures", "Failed attempts.", jobs.failures)
            age = jobs.last_consolidation_age
            # Until there has been one, it counts from our start: a worker that never ran shows too.
            yield _gauge(
                "last_consolidation_age_seconds",
                "Time since the worker last consolidated any user.",
                monotonic() - self._started if age is None else age,
            )


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"keepwell_{name}", about, value)
