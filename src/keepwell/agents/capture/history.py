"""Reading whole transcripts of conversations that no hook has seen."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from keepwell.agents.capture.controls import Controls
from keepwell.agents.capture.conversation import hooked_sessions
from keepwell.agents.capture.storing import store_events
from keepwell.agents.product import Product
from keepwell.domain.scope import Scope
from keepwell.formats.detect import read_file
from keepwell.formats.items import Did, Problem, Said
from keepwell.ingest import IngestReport
from keepwell.sessions.project import project_of
from keepwell.store import Store

_BATCH_EVENTS = 200


class HistoryReader:
    """Unlike `ingest`, it keeps out of excluded projects and temporary conversations.

    `sessions` are the conversations that gained a turn.
    """

    def __init__(
        self, store: Store, folder: Path, product: Product, scope: Scope, *, detects_project: bool
    ) -> None:
        self.report = IngestReport()
        self.sessions: set[str] = set()
        self._store = store
        self._controls = Controls(folder)
        # The hooks have those, and would store a prompt that came early under another id.
        self._hooked = hooked_sessions(folder)
        self._product = product
        self._scope = scope
        self._detects_project = detects_project
        self._project_of = cache(self._find_project)

    def read(self, path: Path, since: float = 0) -> None:
        batches: defaultdict[tuple[str | None, str], list[Said | Did]] = defaultdict(list)

        def warn(problem: Problem) -> None:
            self.report.warnings.append(problem.warning(path))

        def flush() -> None:
            for (project, session), events in batches.items():
                scope = {**self._scope, **({"project": project} if project else {})}
                start = max(since, *map(self._controls.gap_end, scope.values()))
                appended = store_events(
                    self._store.scope(**scope),
                    self._controls,
                    session,
                    events,
                    path=str(path),
                    report=warn,
                    since=start,
                )
                self.report.turns += appended
                if appended.added:
                    self.sessions.add(session)
                    self.report.note_scope(scope)
            batches.clear()

        try:
            with path.open("rb") as file:
                for number, event in enumerate(read_file(file, path), 1):
                    if isinstance(event, Problem):
                        warn(event)
                    elif isinstance(event, Said | Did) and event.session not in self._hooked:
                        batches[self._project_of(event.folder), event.session].append(event)
                    if number % _BATCH_EVENTS == 0:
                        flush()
        except OSError as error:
            self.report.warnings.append(f"{path} cannot be read: {error.strerror}")
        flush()

    def _find_project(self, folder: str | None) -> str | None:
        named = self._product.project_folder(folder) if folder and self._detects_project else None
        return project_of(named) if named else None
