"""Reading transcript files into sessions."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput, ScopeError
from keepwell.domain.messages import checked_message
from keepwell.domain.moments import moment
from keepwell.domain.scope import Scope, handle_scope
from keepwell.domain.turn import Appended, Message
from keepwell.formats.detect import find_files, read_file
from keepwell.formats.items import PassedOver, Problem, Said
from keepwell.sessions.project import project_of
from keepwell.store import Store

_BATCH_MESSAGES = 200
_BATCH_CHARS = 2_000_000


@dataclass(slots=True)
class IngestReport:
    """What an ingest did. `scopes` are those that the transcripts belong to."""

    files: int = 0
    turns: Appended = field(default_factory=Appended)
    passed_over: int = 0
    warnings: list[str] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)


def ingest(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    scope: Scope,
    *,
    detect_project: bool = True,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> IngestReport:
    """Store what is new in files and folders. What cannot be read becomes a warning.

    If `scope` has no project, `detect_project` takes it from the folder that a transcript names.
    `on_progress` is told the bytes read and the total.
    """
    files = find_files([paths] if isinstance(paths, str | os.PathLike) else paths)
    run = _Ingest(store, handle_scope(scope), detect_project and "project" not in scope)
    sizes = [path.stat().st_size for path in files]
    done, total = 0, sum(sizes)
    for path, size in zip(files, sizes, strict=True):
        for position in run.read(path):
            on_progress(done + min(position, size), total)
        done += size
        on_progress(done, total)
    return run.report


class _Ingest:
    """Gathers messages into batches, so that memory stays bounded whatever a file's size."""

    def __init__(self, store: Store, scope: Scope, detect_project: bool) -> None:
        self.report = IngestReport()
        self._store = store
        self._scope = scope
        self._project_of = cache(project_of) if detect_project else None
        self._target: tuple[Scope, str] = (scope, "")
        self._batch: list[Message] = []
        self._batch_chars = 0

    def read(self, path: Path) -> Iterator[int]:
        """Store a file, giving the byte reached as it goes."""
        self.report.files += 1
        try:
            with path.open("rb") as file:
                for event in read_file(file, path):
                    match event:
                        case Said():
                            self._take(event, path)
                        case Problem():
                            self._warn(path, event)
                        case PassedOver():
                            self.report.passed_over += 1
                    yield file.tell()
        except OSError as error:
            self._warn(path, Problem(None, f"cannot be read ({error.strerror}); skipped"))
        self._flush()

    def _take(self, said: Said, path: Path) -> None:
        try:
            message = checked_message(self._with_readable_time(said, path), str(path))
            target = (self._scope_for(said.folder), text_argument("The session id", said.session))
        except (InvalidInput, ScopeError) as error:
            self._warn(path, Problem(said.place, f"skipped. {error}"))
            return
        is_full = len(self._batch) >= _BATCH_MESSAGES or self._batch_chars >= _BATCH_CHARS
        if is_full or target != self._target:
            self._flush()
        self._target = target
        self._batch.append(message)
        self._batch_chars += len(message.text)

    def _with_readable_time(self, said: Said, path: Path) -> dict[str, object]:
        """A bad timestamp is no reason to lose the words."""
        timestamp = said.message.get("timestamp")
        try:
            if timestamp not in (None, ""):
                moment("The timestamp", timestamp)
        except InvalidInput as error:
            self._warn(path, Problem(said.place, f"kept with the present time. {error}"))
            return {**said.message, "timestamp": None}
        return said.message

    def _scope_for(self, folder: str | None) -> Scope:
        if folder is None or self._project_of is None:
            return self._scope
        return handle_scope({**self._scope, "project": self._project_of(folder)})

    def _flush(self) -> None:
        if self._batch:
            scope, session = self._target
            self.report.turns += self._store.scope(**scope).session(session).append(self._batch)
            if scope not in self.report.scopes:
                self.report.scopes.append(scope)
        self._batch, self._batch_chars = [], 0

    def _warn(self, path: Path, problem: Problem) -> None:
        where = f"{path}, {problem.place}" if problem.place else path
        self.report.warnings.append(f"{where}: {problem.cause}")
