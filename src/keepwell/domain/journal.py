"""The journal: what each conversation got done."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.action import Commit, Todo
from keepwell.domain.record import Source
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """A command that failed. If it `passed` later, the rest is what was done in between."""

    command: str
    error: str
    at: datetime
    passed: bool = False
    files_changed: tuple[str, ...] = ()
    commands_run: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class JournalEntry:
    """A summary of one conversation. It cites its turns in `sources` and is never a source itself.

    `asked` has the user's requests in order. `files` has the most often changed first, relative to
    `folder` where they lie in it. `todos` are those still open. `last_words` are the agent's own.
    """

    session_id: str
    scope: Scope
    started_at: datetime
    ended_at: datetime
    agent: str | None
    branch: str | None
    folder: str | None
    asked: tuple[str, ...]
    files: tuple[str, ...]
    removed: tuple[str, ...]
    failures: tuple[Failure, ...]
    commits: tuple[Commit, ...]
    todos: tuple[Todo, ...]
    last_words: str | None
    sources: tuple[Source, ...]
