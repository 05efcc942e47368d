"""Actions: what an agent did with its tools."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class ActionStatus(StrEnum):
    """How a tool call ended. It stays `started` for as long as its result is unknown."""

    STARTED = "started"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    REFUSED = "refused"


class TodoStatus(StrEnum):
    """How far an agent has got with an item of its to-do list."""

    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"
    CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class Todo:
    """An item of an agent's to-do list. One with an `id` updates the list; others replace it."""

    text: str
    status: TodoStatus = TodoStatus.PENDING
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Commit:
    """A git commit. `sha` is None if the command did not print it."""

    subject: str
    sha: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """One tool call. One without a `tool` is the result of the earlier call with its `id`.

    `files` were written and `removed` were deleted, if it succeeded. `error` has the first lines
    of a failure. `todos` is None unless it touched the to-do list. It ran in `folder`.
    """

    id: str
    tool: str = ""
    status: ActionStatus = ActionStatus.SUCCEEDED
    at: datetime | None = None
    agent: str | None = None
    branch: str | None = None
    folder: str | None = None
    command: str | None = None
    files: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    error: str | None = None
    commits: tuple[Commit, ...] = ()
    todos: tuple[Todo, ...] | None = None


# The tool of an action that stands for a slash command, such as `/review 12`, which a user typed.
SLASH_COMMAND = "slash-command"
