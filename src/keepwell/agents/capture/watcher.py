"""Following the transcripts of agents that have no hooks."""

import json
import logging
import time
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from keepwell.agents.capture.controls import Controls, asks_for_temporary, since_erasure
from keepwell.agents.hook.launch import launch
from keepwell.agents.hook.paths import home_path
from keepwell.agents.hook.spool import write_private
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Appended, Message, Role
from keepwell.formats.detect import read_file
from keepwell.formats.items import Problem, Said
from keepwell.formats.messages import checked_message
from keepwell.ingest import IngestReport, Watcher
from keepwell.sessions.project import project_of
from keepwell.store import Store

_FOLLOWED = "followed"
_BATCH_MESSAGES = 200
# A file's time comes from a coarser clock than ours.
_CLOCK_SLACK_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchedTranscripts:
    """Folders whose turns, if said after `since`, go into `scope` of the store of that name."""

    folders: list[str]
    store: str
    scope: dict[str, str]
    detects_project: bool
    since: float


def note_of(folder: Path, product: str) -> Path:
    """The file that holds a product's `WatchedTranscripts`, if it is followed."""
    return folder / _FOLLOWED / f"{product}.json"


def load(note: Path) -> WatchedTranscripts:
    return WatchedTranscripts(**json.loads(note.read_bytes()))


def read_until(note: Path, followed: WatchedTranscripts) -> float:
    """The time before which every change has been read."""
    bookmark = _bookmark(note)
    return float(bookmark.read_text()) if bookmark.exists() else followed.since


def follow(folder: Path, product: str, followed: WatchedTranscripts) -> None:
    """Have the service follow a product. Installing again does not move `since` forward."""
    path = note_of(folder, product)
    since = min(followed.since, load(path).since) if path.exists() else followed.since
    _bookmark(path).unlink(missing_ok=True)
    write_private(path, {**asdict(followed), "since": since})


def unfollow(folder: Path, product: str) -> None:
    for path in (folder / _FOLLOWED).glob(f"{product}.*"):
        path.unlink()


def wake() -> None:
    """Start the home's service if it has transcripts to follow."""
    if any(Path(home_path(), "hooks", _FOLLOWED).glob("*.json")):
        launch(home_path())


class TranscriptWatcher:
    """Reads what the followed products have added, for one store."""

    def __init__(self, store: Store, name: str, folder: Path) -> None:
        self._store = store
        self._name = name
        self._folder = folder
        self._controls = Controls(folder)
        self._watchers: dict[str, Watcher] = {}
        self._project_of = cache(project_of)

    def poll(self) -> bool:
        """Says whether any turn was new."""
        return sum(map(self._poll, (self._folder / _FOLLOWED).glob("*.json"))) > 0

    def _poll(self, path: Path) -> bool:
        followed = load(path)
        if followed.store != self._name:
            return False
        if self._store.scope(**followed.scope).capture_paused():
            self._controls.note_gap(followed.scope["user"])
            return False
        started, unread_from = time.time(), read_until(path, followed)

        def read(paths: list[Path]) -> IngestReport:
            report = IngestReport()
            for changed in paths:
                if _changed_at(changed) > unread_from - _CLOCK_SLACK_SECONDS:
                    self._read(changed, followed, report)
            for scope in report.scopes:
                self._store.scope(**scope).consolidate()
            write_private(_bookmark(path), started)
            return report

        report = self._watchers.setdefault(repr(followed), Watcher(followed.folders)).poll(read)
        for warning in report.warnings if report else ():
            log.warning("%s", warning)
        return bool(report and report.turns.added)

    def _read(self, path: Path, followed: WatchedTranscripts, report: IngestReport) -> None:
        batches: defaultdict[tuple[str | None, str], list[Message]] = defaultdict(list)

        def flush() -> None:
            for (project, session), messages in batches.items():
                scope = {**followed.scope, **({"project": project} if project else {})}
                report.turns += self._store_turns(scope, session, messages, followed.since)
                if scope not in report.scopes:
                    report.scopes.append(scope)
            batches.clear()

        try:
            with path.open("rb") as file:
                for number, event in enumerate(read_file(file, path), 1):
                    if isinstance(event, Problem):
                        report.warnings.append(event.warning(path))
                    elif isinstance(event, Said) and (message := _checked(event, path, report)):
                        folder = event.folder if followed.detects_project else None
                        batches[folder and self._project_of(folder), event.session].append(message)
                    if number % _BATCH_MESSAGES == 0:
                        flush()
        except OSError as error:
            report.warnings.append(f"{path} cannot be read: {error.strerror}")
        flush()

    def _store_turns(
        self, scope: dict[str, str], session: str, messages: list[Message], since: float
    ) -> Appended:
        memory = self._store.scope(**scope)
        if any(m.role is Role.USER and asks_for_temporary(m.text) for m in messages):
            self._controls.erase_and_make_temporary(memory, session)
        since = max(since, *map(self._controls.gap_end, scope.values()))
        new = [m for m in messages if m.said_at is None or m.said_at.timestamp() >= since]
        if new and self._controls.allow_capture(memory, session):
            return memory.session(session).append(since_erasure(memory, new))
        return Appended()


def _checked(said: Said, path: Path, report: IngestReport) -> Message | None:
    try:
        return checked_message(said.message, str(path))
    except InvalidInput as error:
        report.warnings.append(Problem(said.place, f"skipped. {error}").warning(path))
        return None


def _changed_at(path: Path) -> float:
    parts = (path, path.with_name(f"{path.name}-wal"))
    return max((part.stat().st_mtime for part in parts if part.exists()), default=0)


def _bookmark(note: Path) -> Path:
    return note.with_suffix(".read")
