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
    """An item of an agent's to-do list.

    Attributes:
        text: What is to be done.
        id: With one, the item updates the list. Items without one replace it.
    """

    text: str
    status: TodoStatus = TodoStatus.PENDING
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Commit:
    """A git commit.

    Attributes:
        subject: The first line of its message.
        sha: Its hash, if the command printed it.
    """

    subject: str
    sha: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """One tool call.

    Attributes:
        id: The call's id in its conversation.
        tool: The tool's name. Without one, this is the result of the earlier call with this id.
        branch: The git branch.
        folder: Where it ran.
        command: The shell command, if it was one.
        files: The files that it wrote, if it succeeded.
        removed: The files that it deleted, if it succeeded.
        error: The first lines of a failure.
        commits: The commits that it made.
        todos: The to-do list. None unless it touched that.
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
