"""What the service knows about one conversation."""

import json
import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from keepwell.agents.event import Event
from keepwell.agents.hook.paths import CONVERSATIONS
from keepwell.agents.hook.spool import write_private
from keepwell.domain.text import digest
from keepwell.sessions.project import project_of

log = logging.getLogger(__name__)


def mark(text: str) -> str:
    """A short stand-in for `text`, so that no words are kept outside the store."""
    return digest(*text.split()).hex()[:16]


@dataclass(kw_only=True)
class Progress:
    """The part that outlives the service."""

    scope: dict[str, str]
    transcript: str | None
    # Capture: the bytes read, and a mark of the last of them, which shows a rewritten file.
    offset: int = 0
    tail: str = ""
    recent_prompts: list[str] = field(default_factory=list)
    # The ids of prompts stored from payloads: by mark until their lines come, then by line id.
    prompts_to_skip: dict[str, str] = field(default_factory=dict)
    stored_as: dict[str, str] = field(default_factory=dict)
    unconsolidated: bool = False
    # Replies: what the model's present context holds, and whether it still lacks its opening.
    shown: list[str] = field(default_factory=list)
    denied: list[str] = field(default_factory=list)
    opening_due: bool = True
    emptied_at: float = 0
    compacted_at: float = 0


class Conversation:
    """A conversation's progress, and the work that it still needs."""

    def __init__(self, path: Path, event: Event) -> None:
        self.id = event.session
        self.transcript = event.transcript
        self.replying = threading.Lock()
        self.last_event_at = 0.0
        self.early_prompts: list[Event] = []
        self.spooled: list[Path] = []
        self.notices: list[str] = []
        self._path = path
        self._saving = threading.Lock()
        self.progress = _load(path) or _begin(event)

    @property
    def has_news(self) -> bool:
        """Whether the user has said something here that other conversations cannot know yet."""
        return bool(self.early_prompts or self.spooled or self.progress.unconsolidated)

    def note(self, event: Event) -> None:
        """Take in an event. Noting one twice, as happens after a timeout, changes nothing."""
        progress = self.progress
        is_emptied = event.name == "SessionStart" and event.source in ("compact", "clear")
        if is_emptied and event.at > progress.emptied_at:
            progress.shown, progress.denied, progress.opening_due = [], [], True
            progress.emptied_at = event.at
            progress.compacted_at = event.at if event.source == "compact" else 0
            self.save()
        if event.name == "UserPromptSubmit":
            self.early_prompts.append(event)

    def tell(self, notice: str) -> None:
        """Show the user `notice` with the next reply."""
        if notice not in self.notices:
            self.notices.append(notice)

    def save(self) -> None:
        with self._saving:
            write_private(self._path, vars(self.progress))


def followed_transcripts(folder: Path) -> set[Path]:
    """The transcripts that the hooks of this home already read."""
    return {Path(one.transcript).resolve() for one in _all_progress(folder) if one.transcript}


def early_prompt_ids(folder: Path) -> dict[str, str]:
    """For each transcript line that the hooks stored before it was written, the id it got."""
    return {line: id for one in _all_progress(folder) for line, id in one.stored_as.items()}


def _all_progress(folder: Path) -> Iterator[Progress]:
    return filter(None, map(_load, (folder / CONVERSATIONS).glob("*.json")))


def _load(path: Path) -> Progress | None:
    try:
        return Progress(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        log.warning("%s is damaged. Its transcript is read again.", path)
        return None


def _begin(event: Event) -> Progress:
    # The project is fixed now, so that a later `cd` does not split the conversation in two.
    project = {"project": project_of(event.folder)} if event.detects_project else {}
    transcript = str(event.transcript) if event.transcript else None
    return Progress(scope={**event.labels, **project}, transcript=transcript)
