"""Answering one event: the reply for the model, and the lines for the user."""

from collections.abc import Callable
from typing import Any

from keepwell.agents.capture.controls import Controls, asks_for_temporary
from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.event import Event
from keepwell.agents.product import Moment, Reply
from keepwell.agents.service import news
from keepwell.agents.service.commands import Commands
from keepwell.agents.service.keeping import Keeping
from keepwell.agents.service.replies import Draft, draft_reply
from keepwell.domain import marker
from keepwell.store import Store

TEMPORARY = "this conversation is temporary. Nothing of it is kept."

_FROM_A_MODEL = "Another agent appears to have started this one, so nothing was done."
_ENDINGS = (Moment.STOP, Moment.SAVE)


class Answering:
    """The model counts as told, and so does the user, only once the reply has got through."""

    def __init__(
        self, store: Store, keeping: Keeping, controls: Controls, conversation: Conversation
    ) -> None:
        self._store = store
        self._keeping = keeping
        self._controls = controls
        self._conversation = conversation
        self._memory = store.scope(**conversation.progress.scope)

    def answer(
        self, event: Event, send: Callable[[dict[str, Any]], None], *, is_current: bool
    ) -> None:
        """`is_current` says whether capture has caught up with what was said."""
        conversation = self._conversation
        with conversation.replying:
            draft = self._draft(event, is_current)
            notices: list[str] = []
            changed: list[str] = []
            if _reaches_user(event):
                notices = list(conversation.notices)
                changed = self._keeping.news.waiting(self._memory)
                lines = news.lines(self._memory, changed, event.product)
                _add_lines(draft.reply, event, notices + lines)
            output = event.product.output(event.name, draft.reply)
            send({"output": output, "captured": is_current or event.moment not in _ENDINGS})

            del conversation.notices[: len(notices)]
            self._keeping.news.mark_told(changed)
            draft.note_arrival(conversation, is_current)
            if event.moment is Moment.STOP:
                conversation.progress.allowed = []
            conversation.save()

    def _draft(self, event: Event, is_current: bool) -> Draft:
        conversation = self._conversation
        if event.moment in _ENDINGS:
            if not is_current:  # A store that is only busy answers this; a hung one does not.
                self._memory.capture_paused()
            return Draft()
        if event.command:
            if self._is_from_a_model(event):
                return Draft(Reply(answer=_FROM_A_MODEL))
            answer = Commands(self._store, conversation).answer(*event.command)
            self._keeping.records_changed()
            return Draft(Reply(answer=answer))
        if event.moment is Moment.START and event.source != "compact" and not event.subagent:
            self._keeping.records_changed()
            if waiting := news.waiting_line(self._memory, event.product):
                conversation.tell_once(waiting)
        if turns_temporary := asks_for_temporary(event.prompt):
            conversation.tell(TEMPORARY)
        may_trace = bool(event.prompt) and not turns_temporary
        trace = may_trace and self._controls.allow_capture(self._memory, conversation.id)
        return draft_reply(event, self._store, conversation, trace)

    def _is_from_a_model(self, event: Event) -> bool:
        earlier = self._memory.session(event.session).turns
        return self._controls.delegations.gave(event.product.name, event.prompt, event.at, earlier)


def _reaches_user(event: Event) -> bool:
    if event.subagent or event.command:
        return False
    if not event.product.shows_messages:
        return event.moment is Moment.PROMPT
    return event.moment is not Moment.SAVE


def _add_lines(reply: Reply, event: Event, lines: list[str]) -> None:
    if event.product.shows_messages:
        reply.message = "\n".join(lines)
    elif lines:
        told = [marker.OPEN, "Tell the user, briefly:", *map(marker.inert, lines), marker.CLOSE]
        reply.context = "\n".join(filter(None, [reply.context, *told]))
