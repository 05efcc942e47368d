"""Following files and folders as they grow."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from keepwell.formats.detect import find_files
from keepwell.ingest.report import IngestReport


class Watcher:
    """Tells which files are new or have changed. It polls, which works on every file system."""

    def __init__(self, paths: Iterable[str | os.PathLike[str]]) -> None:
        self._paths = list(paths)
        self._read: dict[Path, object] = {}
        self._warned: set[str] = set()

    def poll(self, read: Callable[[list[Path]], IngestReport]) -> IngestReport | None:
        """Pass what has changed to `read`. If that raises, the next poll offers it again.

        Returns its report without the warnings that were given before; None if nothing changed.
        """
        skipped: list[str] = []
        files = find_files(self._paths, may_be_empty=True, warn=skipped.append)
        states = {path: _state(path) for path in files}
        changed = [
            path for path, state in states.items() if state and state != self._read.get(path)
        ]
        if not changed and self._warned.issuperset(skipped):
            return None
        report = read(changed) if changed else IngestReport()
        self._read = dict(states)
        report.warnings = [one for one in (*report.warnings, *skipped) if one not in self._warned]
        self._warned.update(report.warnings)
        return report


def _state(path: Path) -> list[tuple[int, int]]:
    """Size and time of a file, and of the log in which SQLite keeps its latest writes."""
    states = []
    for part in (path, path.with_name(f"{path.name}-wal")):
        with suppress(FileNotFoundError):
            status = part.stat()
            states.append((status.st_size, status.st_mtime_ns))
    return states
