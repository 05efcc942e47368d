"""The journal: what each conversation got done."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.action import Commit, Todo
from keepwell.domain.record import Source
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    """A command that failed.

    Attributes:
        command: The command.
        error: The first lines of its error.
        passed: Whether it passed later.
        files_changed: The files that were changed in between.
        commands_run: The commands that were run in between.
    """

    command: str
    error: str
    at: datetime
    passed: bool = False
    files_changed: tuple[str, ...] = ()
    commands_run: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class JournalEntry:
    """A summary of one conversation. It is never a source itself.

    Attributes:
        started_at: When it began.
        ended_at: When it was last active.
        branch: The git branch.
        folder: Where the agent worked.
        asked: The user's requests, in order.
        files: The changed files, most often changed first, relative to `folder` if they are in it.
        removed: The deleted files.
        failures: The commands that failed.
        commits: The commits that were made.
        todos: What is still open.
        last_words: The agent's own last message.
        sources: The turns that it rests on.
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
