"""Reading files into sessions and records."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from keepwell.consolidation.extractor import Extractor
from keepwell.domain.arguments import text_argument
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.errors import InvalidInput, PolicyError, ScopeError, Unavailable
from keepwell.domain.record import Source
from keepwell.domain.scope import Scope, handle_scope
from keepwell.domain.timestamps import timestamp_argument
from keepwell.domain.turn import Appended, Message, Role
from keepwell.formats.detect import find_files, read_file, users_in
from keepwell.formats.items import PassedOver, Problem, Remembered, Said
from keepwell.formats.messages import checked_message
from keepwell.memory import Memory
from keepwell.secrets import mask
from keepwell.sessions.project import project_of
from keepwell.store import Store

_BATCH_MESSAGES = 200
_BATCH_CHARS = 1_000_000  # Within what a server takes by default, in any script.
_MAX_WARNINGS_A_FILE = 1000
_NEVER = timedelta(days=365_000)  # Exports say "never" with a date such as 9999-12-31.
# Encoding is by far the dearest step, so a huge file gets vectors for its start and its end.
_ENCODED_CHARS_A_FILE = 5_000_000


@dataclass(slots=True)
class IngestReport:
    """What an ingest did. `memories` counts imported records by outcome; `runs` can undo them."""

    files: int = 0
    turns: Appended = field(default_factory=Appended)
    memories: dict[str, int] = field(default_factory=dict)
    runs: list[str] = field(default_factory=list)
    consolidated: list[ConsolidationReport] = field(default_factory=list)
    passed_over: int = 0
    unencoded: int = 0
    warnings: list[str] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)


def ingest(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    scope: Scope,
    *,
    detect_project: bool = True,
    users: Mapping[str, str] | None = None,
    stored_as: Mapping[str, str] | None = None,
    consolidate: bool = True,
    extractor: Extractor | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> IngestReport:
    """Store what is new in files and folders, and consolidate it. A bad part becomes a warning.

    If `scope` has no project, `detect_project` takes it from the folder that a transcript names.
    `users` maps an export's users to ours, which a file with several of them needs.
    `stored_as` maps the ids of messages that were stored under another id to that id.
    `on_progress` is told the bytes read and the total.
    """
    warnings: list[str] = []
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = find_files(named, warn=warnings.append)
    scope, users = handle_scope(scope), users or {}
    unmapped = sorted({user for path in files for user in _unmapped_users(path, users)})
    if len(unmapped) > 1:
        warnings.append(
            f"These files name {len(unmapped)} users ({', '.join(unmapped[:10])}), and all went to"
            f" {scope['user']}. If they are different people, undo the run and use --map-user."
        )
    sizes = [_size(path) for path in files]
    done, total = 0, sum(sizes)
    with ExitStack() as runs:
        reading = _FileIngest(store, scope, detect_project and "project" not in scope, users, runs)
        reading.stored_as = stored_as or {}
        for path, size in zip(files, sizes, strict=True):
            for position in reading.read(path):
                on_progress(done + min(position, size), total)
            done += size
            on_progress(done, total)
    report = reading.report
    report.warnings += map(mask, warnings)
    for own in report.scopes if consolidate else ():
        try:
            if (consolidated := store.scope(**own).consolidate(extractor)).turns:
                report.consolidated.append(consolidated)
        except Unavailable as error:
            report.warnings.append(f"The turns are stored, but not yet consolidated. {error}")
            break
    return report


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # Reading it will report that.
        return 0


def refusal(path: Path, users: Mapping[str, str]) -> str | None:
    """Why `ingest` would refuse this file, if it would."""
    try:
        _unmapped_users(path, users)
    except InvalidInput as error:
        return str(error)
    return None


def _unmapped_users(path: Path, users: Mapping[str, str]) -> list[str]:
    """Refuse, before anything is written, to give one person's memories to another."""
    try:
        found = users_in(path)
    except OSError:  # Reading it will report that.
        return []
    unmapped = sorted(found - users.keys())
    if unmapped and (users or len(found) > 1):
        whose = f"{len(found)} users'" if len(found) > 1 else "an unmapped user's"
        raise InvalidInput(
            f"{path} holds {whose} memories. Say who each is, with --map-user"
            f" THEIRS=OURS, for: {', '.join(unmapped[:10])}."
        )
    return unmapped


class _FileIngest:
    """Gathers messages into batches, so that memory stays bounded whatever a file's size."""

    def __init__(
        self, store: Store, scope: Scope, detect: bool, users: Mapping[str, str], runs: ExitStack
    ) -> None:
        self.report = IngestReport()
        self.stored_as: Mapping[str, str] = {}
        self._store = store
        self._scope = scope
        self._project_of = cache(project_of) if detect else None
        self._users = users
        self._open_runs = runs
        self._users_in_run: set[str] = set()
        self._target: tuple[Scope, str] = (scope, "")
        self._batch: list[Message] = []
        self._batch_chars = 0
        self._encoded_chars = 0
        self._problems: Counter[Path] = Counter()

    def read(self, path: Path) -> Iterator[int]:
        """Store a file, giving the byte reached as it goes."""
        self.report.files += 1
        self._encoded_chars = 0
        try:
            with path.open("rb") as file:
                for event in read_file(file, path):
                    match event:
                        case Said():
                            self._take(event, path)
                        case Remembered():
                            self._import(event, path)
                        case Problem():
                            self._warn(path, event)
                        case PassedOver():
                            self.report.passed_over += 1
                    yield file.tell()
        except OSError as error:
            self._warn(path, Problem(None, f"cannot be read ({error.strerror}); skipped"))
        self._flush(is_last=True)
        if (unlisted := self._problems[path] - _MAX_WARNINGS_A_FILE) > 0:
            self.report.warnings.append(f"{path}: {unlisted:,} more problems")

    def _take(self, said: Said, path: Path) -> None:
        given = said.message
        if id := self.stored_as.get(str(given.get("id"))):
            given = {**given, "id": id}
        try:
            message = checked_message(given, str(path))
            target = (self._scope_for(said.folder), text_argument("The session id", said.session))
        except (InvalidInput, ScopeError) as error:
            self._warn(path, Problem(said.place, f"skipped. {error}"))
            return
        chars = self._batch_chars + len(message.text)
        if len(self._batch) >= _BATCH_MESSAGES or chars > _BATCH_CHARS or target != self._target:
            self._flush()
        self._target = target
        self._batch.append(message)
        self._batch_chars += len(message.text)
        if self._batch_chars > _BATCH_CHARS:  # It goes alone, since a server may find it too large.
            try:
                self._flush()
            except InvalidInput as error:
                self._batch, self._batch_chars = [], 0
                self._warn(path, Problem(said.place, f"skipped. {error}"))

    def _import(self, memory: Remembered, path: Path) -> None:
        now = datetime.now(UTC)
        said_at = min(self._time(memory.said_at, memory.place, path) or now, now)
        expires_at = self._time(memory.expires_at, memory.place, path)
        if expires_at and expires_at <= now:
            self._warn(path, Problem(memory.place, f"expired on {expires_at:%Y-%m-%d}; skipped"))
            return
        ttl = expires_at - now if expires_at else _NEVER
        try:
            scope = self._scope_for(memory.folder, self._users.get(memory.user or ""))
            receipt = self._in_run(scope).import_memory(
                memory.text,
                kind=memory.kind,
                valid_from=said_at,
                ttl=ttl if ttl < _NEVER else None,
                metadata=memory.metadata,
                sources=[Source(path=str(path), quote=memory.text, said_at=said_at)],
            )
        except (InvalidInput, PolicyError, ScopeError) as error:
            self._warn(path, Problem(memory.place, f"skipped. {error}"))
            return
        self.report.memories[receipt.outcome] = self.report.memories.get(receipt.outcome, 0) + 1
        self._note(scope)

    def _in_run(self, scope: Scope) -> Memory:
        """A handle whose writes belong to this ingest's one run for that user."""
        user = scope["user"]
        if user not in self._users_in_run:
            widest = self._store.scope(**{**self._scope, "user": user})
            self.report.runs.append(self._open_runs.enter_context(widest.run("import")).id)
            self._users_in_run.add(user)
        return self._store.scope(**scope)

    def _time(self, given: object, place: str, path: Path) -> datetime | None:
        """A bad timestamp is no reason to lose the words."""
        try:
            return timestamp_argument("The timestamp", given) if given else None
        except InvalidInput as error:
            self._warn(path, Problem(place, f"kept without its time. {error}"))
            return None

    def _scope_for(self, folder: str | None, user: str | None = None) -> Scope:
        scope = {**self._scope, "user": user or self._scope["user"]}
        if folder and self._project_of:
            scope["project"] = self._project_of(folder)
        return handle_scope(scope)

    def _flush(self, *, is_last: bool = False) -> None:
        if self._batch:
            scope, session = self._target
            encode = is_last or self._encoded_chars < _ENCODED_CHARS_A_FILE
            appended = (
                self._store.scope(**scope).session(session).append(self._batch, encode=encode)
            )
            self.report.turns += appended
            if not encode:
                self.report.unencoded += appended.added
            elif appended.added:
                self._encoded_chars += sum(
                    len(m.text) for m in self._batch if m.role is not Role.TOOL
                )
            self._note(scope)
        self._batch, self._batch_chars = [], 0

    def _note(self, scope: Scope) -> None:
        if scope not in self.report.scopes:
            self.report.scopes.append(scope)

    def _warn(self, path: Path, problem: Problem) -> None:
        self._problems[path] += 1
        if self._problems[path] <= _MAX_WARNINGS_A_FILE:
            self.report.warnings.append(problem.warning(path))
