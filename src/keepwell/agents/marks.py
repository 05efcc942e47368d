"""What the service leaves in the home for `keepwell status` and `doctor` to read."""

import json
from pathlib import Path

from keepwell.agents.hook.spool import write_private
from keepwell.domain.errors import KeepwellError


class Marks:
    """When each agent's hooks last fired, and which of the service's jobs are failing."""

    def __init__(self, folder: Path) -> None:
        self._heard = folder / "heard"
        self._faults = folder / "faults"

    def note_heard(self, product: str) -> None:
        self._heard.mkdir(0o700, exist_ok=True)
        (self._heard / product).touch()

    def forget_heard(self, product: str) -> None:
        (self._heard / product).unlink(missing_ok=True)

    def heard_at(self, product: str) -> float | None:
        path = self._heard / product
        return path.stat().st_mtime if path.exists() else None

    def note_fault(self, job: str, error: Exception | None) -> None:
        """None says that the job works. Only Keepwell's own errors are sure to quote no user."""
        if error is None:
            (self._faults / job).unlink(missing_ok=True)
        else:
            cause = str(error) if isinstance(error, KeepwellError) else type(error).__name__
            write_private(self._faults / job, cause)

    def faults(self) -> dict[str, str]:
        paths = [path for path in self._faults.glob("*") if not path.suffix]
        return {path.name: json.loads(path.read_bytes()) for path in sorted(paths)}
