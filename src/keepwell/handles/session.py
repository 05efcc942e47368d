"""The handle of one conversation."""

from collections.abc import Iterable, Mapping
from typing import Any

from keepwell.db import actions as stored_actions
from keepwell.db import sessions
from keepwell.db.transaction import Access
from keepwell.domain.action import Action
from keepwell.domain.arguments import numbered, positive_argument, text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Appended, Message, Turn
from keepwell.formats.messages import checked_message
from keepwell.handles.base import Resources, ScopedHandle, Transport
from keepwell.handles.transport import operation
from keepwell.journal import recording
from keepwell.monitoring.calls import counted_write
from keepwell.sessions.append import append


class Session(ScopedHandle):
    """A conversation in a handle's scope. It exists from its first message."""

    def __init__(
        self, backend: Resources | Transport, access: Access, id: str, temporary: bool
    ) -> None:
        super().__init__(backend, access)
        self.id = text_argument("The session id", id)
        if not isinstance(temporary, bool):
            raise InvalidInput(f"temporary must be True or False, not {temporary!r}.")
        self._temporary = temporary

    @operation("session/append", writes=True)
    @counted_write
    def append(
        self, messages: Iterable[Mapping[str, Any] | Message], *, encode: bool = True
    ) -> Appended:
        """Store messages, all or none. They are searchable on return.

        Args:
            messages: Each has a `role` and `content`, and may have an `id`, `name` and `timestamp`.
                One with the id, role and text of a stored message is not stored again.
            encode: Without it, which is far quicker, they are found by their words alone until a
                reindex.
        """
        if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
            raise InvalidInput("append takes a list of messages. Put the one message in a list.")
        checked = []
        for number, message in enumerate(messages, 1):
            with numbered("Message", number):
                checked.append(
                    message if isinstance(message, Message) else checked_message(message)
                )
        encoder = self._resources.encoder if encode else None
        return append(self._begin, encoder, self.id, self._temporary, checked)

    @operation("session/add_actions", writes=True)
    def add_actions(self, actions: Iterable[Mapping[str, Any] | Action]) -> int:
        """Keep what an agent did, for the journal. Returns how many of the actions were new.

        They are masked and cut short. A temporary session keeps none.

        Args:
            actions: Tool calls, in order. One whose `id` is known adds its result to that call.
        """
        if isinstance(actions, str | Mapping) or not isinstance(actions, Iterable):
            raise InvalidInput("add_actions takes a list. Put the one action in a list.")
        checked = []
        for number, action in enumerate(actions, 1):
            with numbered("Action", number):
                checked.append(recording.checked_action(action))
        with self._begin() as tx:
            return recording.store(tx, self.id, self._temporary, checked)

    @operation("session/actions")
    def actions(self) -> list[Action]:
        """What the agent did in this conversation, oldest first."""
        with self._begin() as tx:
            return stored_actions.in_session(tx, self.id)

    @operation("session/messages")
    def messages(self, *, last: int | None = None) -> list[dict[str, Any]]:
        """The messages as they were given, oldest first.

        Args:
            last: Only this many, from the end.
        """
        last = None if last is None else positive_argument("last", last)
        with self._begin() as tx:
            return sessions.messages(tx, self.id, last)

    @operation("session/turns")
    def turns(self) -> list[Turn]:
        """The messages as Keepwell understands them, with ids, speakers and times."""
        with self._begin() as tx:
            return sessions.turns(tx, self.id)

    @operation("session/pop", writes=True)
    def pop(self) -> dict[str, Any] | None:
        """Remove the last message and return it, or None if there is none."""
        with self._begin() as tx:
            tx.lock_for_write()
            return sessions.pop(tx, self.id)

    @operation("session/delete", writes=True)
    def delete(self) -> int:
        """Remove the session and the records that rest on it alone. Returns how many turns went.

        Appending the same messages again, with their ids, brings nothing back.
        """
        self._resources.traces.flush()
        with self._begin() as tx:
            tx.lock_for_write()
            return sessions.delete(tx, self.id)

    def _envelope(self) -> dict[str, Any]:
        return super()._envelope() | {"session_id": self.id, "temporary": self._temporary}
