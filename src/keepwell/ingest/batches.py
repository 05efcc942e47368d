"""Storing a file's turns and actions in batches, so that memory is bounded whatever its size."""

from keepwell.domain.action import Action
from keepwell.domain.errors import TooLarge
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Appended, Message, Role
from keepwell.ingest.report import IngestReport
from keepwell.store import Store

_BATCH_MESSAGES = 200
_BATCH_ACTIONS = 500
_BATCH_CHARS = 1_000_000  # Within what a server takes by default, in any script.
# Encoding is by far the dearest step, so a huge file gets vectors for its start and its end.
_ENCODED_CHARS_A_FILE = 5_000_000


class SessionBatch:
    """What one file has yielded for one session, and has not yet been stored."""

    def __init__(self, store: Store, report: IngestReport) -> None:
        self._store = store
        self._report = report
        self._target: tuple[Scope, str] = ({}, "")
        self._messages: list[Message] = []
        self._actions: list[Action] = []
        self._chars = 0
        self._encoded_chars = 0
        self._was_deleted = False

    def add_message(self, scope: Scope, session: str, message: Message) -> TooLarge | None:
        """A huge one is stored at once and alone. If a server refuses it, the error is returned."""
        self._make_room(scope, session, len(message.text))
        self._messages.append(message)
        if self._chars > _BATCH_CHARS:
            try:
                self.flush()
            except TooLarge as error:
                return error
        return None

    def add_action(self, scope: Scope, session: str, action: Action) -> None:
        self._make_room(scope, session, len(action.command or "") + len(action.error or ""))
        self._actions.append(action)

    def flush(self, *, is_last: bool = False) -> None:
        messages, actions = self._messages, self._actions
        self._messages, self._actions, self._chars = [], [], 0
        if not (messages or actions):
            return
        scope, id = self._target
        session = self._store.scope(**scope).session(id)
        if messages:
            encode = is_last or self._encoded_chars < _ENCODED_CHARS_A_FILE
            appended = session.append(messages, encode=encode)
            self._count(appended, messages, encode)
            # What release 0.1.0 deleted has tombstones for its turns, but none for its actions.
            self._was_deleted = appended.deleted > 0
        if actions and not self._was_deleted:
            self._report.actions += session.add_actions(actions)
        self._report.note_scope(scope)

    def _make_room(self, scope: Scope, session: str, chars: int) -> None:
        is_full = len(self._messages) >= _BATCH_MESSAGES or len(self._actions) >= _BATCH_ACTIONS
        is_another = (scope, session) != self._target
        if is_full or is_another or self._chars + chars > _BATCH_CHARS:
            self.flush()
        self._target = (scope, session)
        self._was_deleted &= not is_another
        self._chars += chars

    def _count(self, appended: Appended, messages: list[Message], encoded: bool) -> None:
        self._report.turns += appended
        if not encoded:
            self._report.unencoded += appended.added
        elif appended.added:
            self._encoded_chars += sum(len(m.text) for m in messages if m.role is not Role.TOOL)
