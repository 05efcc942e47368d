"""Reading files into sessions and records."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from keepwell.consolidation.extractor import Extractor
from keepwell.domain.action import Action
from keepwell.domain.arguments import text_argument
from keepwell.domain.consolidation import JudgeStopped
from keepwell.domain.errors import InvalidInput, PolicyError, ScopeError, Unavailable
from keepwell.domain.record import Source
from keepwell.domain.scope import Scope, handle_scope
from keepwell.domain.timestamps import timestamp_argument
from keepwell.domain.turn import Message
from keepwell.formats.detect import find_files, read_file, users_in
from keepwell.formats.items import Did, PassedOver, Problem, Remembered, Said
from keepwell.formats.messages import checked_message
from keepwell.ingest.batches import SessionBatch
from keepwell.ingest.report import FileWarnings, IngestReport
from keepwell.judge.judge import Judge
from keepwell.memory import Memory
from keepwell.secrets import mask
from keepwell.sessions.project import project_of
from keepwell.store import Store

_NEVER = timedelta(days=365_000)  # Exports say "never" with a date such as 9999-12-31.


def ingest(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    scope: Scope,
    *,
    detect_project: bool = True,
    users: Mapping[str, str] | None = None,
    stored_as: Mapping[str, str] | None = None,
    consolidate: bool = True,
    extractor: Extractor | Judge | None = None,
    skip_unmapped: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> IngestReport:
    """Store what is new in files and folders, and consolidate it. A bad part becomes a warning.

    Args:
        store: Where to store it.
        paths: Transcripts, exports and memory files, or folders that hold them.
        scope: The labels to store it under.
        detect_project: If `scope` has no project, take it from the folder that a transcript names.
        users: Our name for each user of an export. A file with several users needs it.
        stored_as: The id under which a message was stored, if the file has another for it.
        consolidate: Whether to keep what lasts from the new turns.
        extractor: What finds that in place of the default, or a `Judge`, which reads after it.
        skip_unmapped: Skip a file that needs `users` with a warning, instead of raising.
        on_progress: Is told the bytes read and the total.
    """
    warnings: list[str] = []
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    scope, users = handle_scope(scope), users or {}
    files: dict[Path, list[str]] = {}
    for path in find_files(named, warn=warnings.append):
        try:
            files[path] = _unmapped_users(path, users)
        except InvalidInput as error:
            if not skip_unmapped:
                raise
            warnings.append(str(error))
    unmapped = sorted({user for names in files.values() for user in names})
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
        except JudgeStopped as stopped:
            report.consolidated.append(stopped.report)
            report.warnings.append(str(stopped))
            extractor = None  # The other scopes still get what needs no model.
        except Unavailable as error:
            report.warnings.append(f"The turns are stored, but not yet consolidated. {error}")
            break
    return report


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # Reading it will report that.
        return 0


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
    """Sends each event of each file to the session or the run that it belongs to."""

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

    def read(self, path: Path) -> Iterator[int]:
        """Store a file, giving the byte reached as it goes."""
        self.report.files += 1
        batch, warnings = SessionBatch(self._store, self.report), FileWarnings(self.report, path)
        try:
            with path.open("rb") as file:
                for event in read_file(file, path):
                    match event:
                        case Said() | Did():
                            self._take(event, path, batch, warnings)
                        case Remembered():
                            self._import(event, path, warnings)
                        case Problem():
                            warnings.add(event)
                        case PassedOver():
                            self.report.passed_over += 1
                    yield file.tell()
        except OSError as error:
            warnings.add(Problem(None, f"cannot be read ({error.strerror}); skipped"))
        batch.flush(is_last=True)
        warnings.close()

    def _take(
        self, event: Said | Did, path: Path, batch: SessionBatch, warnings: FileWarnings
    ) -> None:
        try:
            scope = self._scope_for(event.folder)
            session = text_argument("The session id", event.session)
            checked = self._checked(event, path)
        except (InvalidInput, ScopeError) as error:
            warnings.add(Problem(event.place, f"skipped. {error}"))
            return
        if isinstance(checked, Action):
            batch.add_action(scope, session, checked)
        elif refusal := batch.add_message(scope, session, checked):
            warnings.add(Problem(event.place, f"skipped. {refusal}"))

    def _checked(self, event: Said | Did, path: Path) -> Message | Action:
        if isinstance(event, Did):
            text_argument("The tool call's id", event.action.id)
            return event.stamped()
        id = self.stored_as.get(str(event.message.get("id")))
        return checked_message({**event.message, "id": id} if id else event.message, str(path))

    def _import(self, memory: Remembered, path: Path, warnings: FileWarnings) -> None:
        now = datetime.now(UTC)
        said_at = min(self._time(memory.said_at, memory.place, warnings) or now, now)
        expires_at = self._time(memory.expires_at, memory.place, warnings)
        if expires_at and expires_at <= now:
            warnings.add(Problem(memory.place, f"expired on {expires_at:%Y-%m-%d}; skipped"))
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
            warnings.add(Problem(memory.place, f"skipped. {error}"))
            return
        self.report.memories[receipt.outcome] = self.report.memories.get(receipt.outcome, 0) + 1
        self.report.note_scope(scope)

    def _in_run(self, scope: Scope) -> Memory:
        """A handle whose writes belong to this ingest's one run for that user."""
        user = scope["user"]
        if user not in self._users_in_run:
            widest = self._store.scope(**{**self._scope, "user": user})
            self.report.runs.append(self._open_runs.enter_context(widest.run("import")).id)
            self._users_in_run.add(user)
        return self._store.scope(**scope)

    def _time(self, given: object, place: str, warnings: FileWarnings) -> datetime | None:
        """A bad timestamp is no reason to lose the words."""
        try:
            return timestamp_argument("The timestamp", given) if given else None
        except InvalidInput as error:
            warnings.add(Problem(place, f"kept without its time. {error}"))
            return None

    def _scope_for(self, folder: str | None, user: str | None = None) -> Scope:
        scope = {**self._scope, "user": user or self._scope["user"]}
        if folder and self._project_of:
            scope["project"] = self._project_of(folder)
        return handle_scope(scope)
