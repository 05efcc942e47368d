"""What an ingest did."""

from dataclasses import dataclass, field
from pathlib import Path

from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Appended
from keepwell.formats.items import Problem

_MAX_WARNINGS_A_FILE = 1000


@dataclass(slots=True)
class IngestReport:
    """What an ingest did. `memories` counts imported records by outcome; `runs` can undo them.

    `actions` counts the agents' tool calls that were new.
    """

    files: int = 0
    turns: Appended = field(default_factory=Appended)
    memories: dict[str, int] = field(default_factory=dict)
    runs: list[str] = field(default_factory=list)
    consolidated: list[ConsolidationReport] = field(default_factory=list)
    passed_over: int = 0
    unencoded: int = 0
    warnings: list[str] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    actions: int = 0

    def note_scope(self, scope: Scope) -> None:
        if scope not in self.scopes:
            self.scopes.append(scope)


class FileWarnings:
    """Adds the problems of one file to a report, up to a limit."""

    def __init__(self, report: IngestReport, path: Path) -> None:
        self._report = report
        self._path = path
        self._count = 0

    def add(self, problem: Problem) -> None:
        self._count += 1
        if self._count <= _MAX_WARNINGS_A_FILE:
            self._report.warnings.append(problem.warning(self._path))

    def close(self) -> None:
        if (unlisted := self._count - _MAX_WARNINGS_A_FILE) > 0:
            self._report.warnings.append(f"{self._path}: {unlisted:,} more problems")
