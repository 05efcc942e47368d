"""Following an agent's transcripts for as long as its hooks have not fired."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from keepwell.agents.capture.history import HistoryReader
from keepwell.agents.hook.launch import launch
from keepwell.agents.hook.paths import home_path
from keepwell.agents.hook.spool import write_private
from keepwell.agents.marks import Marks
from keepwell.agents.products import product_named
from keepwell.ingest import IngestReport, Watcher
from keepwell.memory import Memory
from keepwell.store import Store

_FOLLOWED = "followed"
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
        path.unlink(missing_ok=True)


def wake() -> None:
    """Start the home's service if it has transcripts to follow."""
    if any(Path(home_path(), "hooks", _FOLLOWED).glob("*.json")):
        launch(home_path())


class TranscriptWatcher:
    """Reads what the followed products have added, for one store."""

    def __init__(
        self, store: Store, name: str, folder: Path, consolidate: Callable[[Memory], object]
    ) -> None:
        self._store = store
        self._name = name
        self._folder = folder
        self._consolidate = consolidate
        self._watchers: dict[str, Watcher] = {}

    def poll(self) -> bool:
        """Says whether any turn was new."""
        return sum(map(self._poll, (self._folder / _FOLLOWED).glob("*.json"))) > 0

    def _poll(self, note: Path) -> bool:
        followed = load(note)
        if followed.store != self._name or self._store.scope(**followed.scope).capture_paused():
            return False
        started, unread_from = time.time(), read_until(note, followed)
        has_hooks = Marks(self._folder).heard_at(note.stem)

        def read(paths: list[Path]) -> IngestReport:
            reader = HistoryReader(
                self._store,
                self._folder,
                product_named(note.stem),
                followed.scope,
                detects_project=followed.detects_project,
            )
            for path in paths:
                if changed_at(path) > unread_from - _CLOCK_SLACK_SECONDS:
                    reader.read(path, followed.since)
            for scope in reader.report.scopes:
                self._consolidate(self._store.scope(**scope))
            write_private(_bookmark(note), started)
            return reader.report

        report = self._watchers.setdefault(repr(followed), Watcher(followed.folders)).poll(read)
        for warning in report.warnings if report else ():
            log.warning("%s", warning)
        if has_hooks:
            unfollow(self._folder, note.stem)
        return bool(report and report.turns.added)


def changed_at(path: Path) -> float:
    """SQLite keeps its latest writes in a log beside the file."""
    parts = (path, path.with_name(f"{path.name}-wal"))
    return max((part.stat().st_mtime for part in parts if part.exists()), default=0)


def _bookmark(note: Path) -> Path:
    return note.with_suffix(".read")
