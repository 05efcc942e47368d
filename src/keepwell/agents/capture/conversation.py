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
from keepwell.agents.product import Moment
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
    session: str | None = None
    # Capture: the fields of a transcript's `Position`.
    offset: int = 0
    tail: str = ""
    context_offset: int | None = None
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
    # The user: marks of what they have been told once, the rules whose denial they have lifted for
    # a turn, the latest records that the model was given, and the last numbered list's revisions.
    told: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)
    given: list[str] = field(default_factory=list)
    listed: dict[str, int] = field(default_factory=dict)


class Conversation:
    """A conversation's progress, and the work that it still needs."""

    def __init__(self, path: Path, event: Event) -> None:
        self.id = event.session
        self.product = event.product
        self.transcript = event.transcript
        self.replying = threading.Lock()
        self.last_event_at = 0.0
        self.has_ended = False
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
        # On a reload, a plugin has lost what it was given.
        if event.moment is Moment.START and event.source in ("compact", "clear", "reload"):
            self.note_emptied(event.at, by_compaction=event.source == "compact")
        if event.own_words:
            self.early_prompts.append(event)
        self.has_ended = event.name == "SessionEnd"

    def note_emptied(self, at: float, *, by_compaction: bool) -> None:
        """The model no longer has what it was given before `at`."""
        progress = self.progress
        if at > progress.emptied_at:
            progress.shown, progress.denied, progress.opening_due = [], [], True
            progress.emptied_at, progress.compacted_at = at, at if by_compaction else 0
            self.save()

    def tell(self, notice: str) -> None:
        """Show the user `notice` with the next reply."""
        if notice not in self.notices:
            self.notices.append(notice)

    def tell_once(self, notice: str) -> None:
        if mark(notice) not in self.progress.told:
            self.progress.told.append(mark(notice))
            self.tell(notice)

    def save(self) -> None:
        with self._saving:
            write_private(self._path, vars(self.progress))


def hooked_sessions(folder: Path) -> set[str]:
    """The ids of the conversations that the hooks of this home read."""
    # Release 0.1.0 noted only the transcript, which Claude Code names after the conversation.
    return {one.session or Path(one.transcript or "").stem for one in _all_progress(folder)}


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
    project = {"project": project_of(event.project_folder)} if event.project_folder else {}
    transcript = str(event.transcript) if event.transcript else None
    return Progress(scope={**event.labels, **project}, transcript=transcript, session=event.session)
