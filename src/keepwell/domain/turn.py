"""Turns: the messages of a session, kept as evidence."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from keepwell.domain.record import Source
from keepwell.domain.scope import Scope
from keepwell.domain.text import Span


class Role(StrEnum):
    """Whose words a turn holds. Only a `USER` turn can be a person's own word."""

    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    SYSTEM = "system"
    SUMMARY = "summary"
    OTHER = "other"

    @classmethod
    def named(cls, name: str) -> "Role":
        """The role that a transcript means by `name`; `OTHER` for a name that says nothing."""
        return _ROLE_NAMES.get(name.strip().lower(), cls.OTHER)


_ROLE_NAMES = {
    **{role.value: role for role in Role},
    **dict.fromkeys(("human", "customer"), Role.USER),
    **dict.fromkeys(("ai", "agent", "bot", "gpt", "model"), Role.ASSISTANT),
    **dict.fromkeys(("function", "toolresult", "tool_result"), Role.TOOL),
    "developer": Role.SYSTEM,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """A checked message, ready to be stored. `fields` is the message as it will be returned."""

    id: str
    role: Role
    name: str | None
    agent: str | None
    text: str
    said_at: datetime | None
    path: str | None
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """A stored message.

    Attributes:
        position: Its place in the conversation, from 1.
        message_id: The id that it was given with.
        name: The speaker's name.
        text: Its words, with secrets masked.
        said_at: When it was said.
        path: The file that it was read from.
        own_spans: Where the user's own words are, as opposed to pasted or quoted text.
    """

    id: str
    scope: Scope
    session_id: str
    position: int
    message_id: str
    role: Role
    name: str | None
    agent: str | None
    text: str
    said_at: datetime
    path: str | None
    own_spans: tuple[Span, ...]

    @property
    def speaker(self) -> str:
        """Who said it, as well as the transcript tells."""
        if self.role is Role.USER:
            return self.name or self.scope["user"]
        if self.role is Role.ASSISTANT:
            return self.name or self.agent or self.role.value
        return self.name or self.role.value

    def source(self, span: Span | None = None) -> Source:
        """A citation of this turn.

        Args:
            span: The start and end of the quoted characters. Default: the whole text.
        """
        start, end = span or (0, len(self.text))
        return Source(
            session_id=self.session_id,
            message_id=self.message_id,
            path=self.path,
            quote=self.text[start:end],
            span=(start, end),
            speaker=self.speaker,
            said_at=self.said_at,
            turn_id=self.id,
        )


@dataclass(frozen=True, slots=True)
class Appended:
    """What became of some messages.

    Attributes:
        added: How many were new.
        known: How many were stored already.
        deleted: How many were kept out, because they had been deleted.
        paused: How many were kept out, because they were said during a pause.
    """

    added: int = 0
    known: int = 0
    deleted: int = 0
    paused: int = 0

    def __add__(self, other: "Appended") -> "Appended":
        return Appended(
            self.added + other.added,
            self.known + other.known,
            self.deleted + other.deleted,
            self.paused + other.paused,
        )
