"""Adding up the metrics of a server's workers, since a scrape reaches only one of them."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from prometheus_client import Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from keepwell.monitoring.metrics import REGISTRY


class WorkerMetrics:
    """A Prometheus collector. A dead worker's file stays in `folder`, so no total ever falls."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def publish(self) -> None:
        """Leave this process's counts for the others."""
        draft = self._folder / f"{os.getpid()}-{threading.get_ident()}.draft"
        draft.write_bytes(generate_latest(REGISTRY))
        draft.replace(self._folder / f"{os.getpid()}.prom")

    def collect(self) -> Iterable[Metric]:
        self.publish()
        families: dict[str, Metric] = {}
        totals: dict[tuple[str, str, tuple[tuple[str, str], ...]], float] = defaultdict(float)
        for file in self._folder.glob("*.prom"):
            for family in text_string_to_metric_families(file.read_text()):
                if family.type != "gauge":  # Those only say when each series was made.
                    summed = Metric(family.name, family.documentation, family.type)
                    families.setdefault(family.name, summed)
                    for sample in family.samples:
                        totals[family.name, sample.name, tuple(sample.labels.items())] += (
                            sample.value
                        )
        for (owner, name, labels), total in totals.items():
            families[owner].add_sample(name, dict(labels), total)
        return families.values()
