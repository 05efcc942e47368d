"""The shapes of the mappings that calls take, for the schema. The handles check the values."""

from datetime import datetime
from typing import Any, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from keepwell.domain.action import Action
from keepwell.domain.record import Source


@with_config(ConfigDict(extra="allow"))
class Message(TypedDict):
    """One message of a conversation. Any other field is stored, and comes back as given.

    Attributes:
        role: `user`, `assistant`, `tool` or `system`.
        content: Text, or a list of blocks whose `text` is read. It may be left out of a message
            that has `tool_calls`.
        id: Its id in the conversation. With one, sending it again stores nothing twice.
        name: The speaker's name.
        agent: The agent that the conversation is held with.
        timestamp: When it was said. By default, now.
    """

    role: str
    content: NotRequired[str | list[dict[str, Any] | str] | None]
    id: NotRequired[str]
    name: NotRequired[str]
    agent: NotRequired[str]
    timestamp: NotRequired[datetime]


# By the name of the argument that takes a list of them.
ITEM_SHAPES: dict[str, Any] = {"messages": Message, "sources": Source, "actions": Action}
