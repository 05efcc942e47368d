"""Storing turns and actions, less what the user has kept out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from keepwell.agents.capture.controls import Controls, asks_for_temporary
from keepwell.agents.hook.prompts import COMMAND
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Appended, Message, Role, Turn
from keepwell.formats.items import Did, Problem, Said
from keepwell.formats.messages import checked_message
from keepwell.memory import Memory

_A_MODEL = "another agent"


def store_events(
    memory: Memory,
    controls: Controls,
    session: str,
    events: Sequence[Said | Did],
    *,
    path: str | None,
    report: Callable[[Problem], None],
    since: float = 0,
) -> Appended:
    """Store what one conversation said and did from `since` on. The store leaves out pauses."""
    messages = [m for one in events if isinstance(one, Said) if (m := _checked(one, path, report))]
    prompts = [message for message in messages if message.role is Role.USER]
    if any(asks_for_temporary(prompt.text) for prompt in prompts):
        controls.erase_and_make_temporary(memory, session)
    if not controls.allow_capture(memory, session):
        return Appended()
    # Capture may not have caught up with what was said before an erasure.
    start = max(filter(None, [memory.erased_at(), datetime.fromtimestamp(since, UTC)]))
    messages = [
        message
        for message in messages
        if (message.said_at or start) >= start
        if not (message.role is Role.USER and COMMAND.match(message.text))
    ]
    messages = _attributed(memory, controls, session, messages)
    actions = [one.stamped() for one in events if isinstance(one, Did)]
    actions = [action for action in actions if (action.at or start) >= start]
    appended = memory.session(session).append(messages) if messages else Appended()
    if actions and not appended.deleted:
        memory.session(session).add_actions(actions)
    return appended


def _attributed(
    memory: Memory, controls: Controls, session: str, messages: list[Message]
) -> list[Message]:
    """A prompt that a model gave is stored as evidence, and never as the user's word."""
    done: list[Message] = []

    def earlier() -> list[Message | Turn]:
        return [*memory.session(session).turns(), *done]

    for one in messages:
        at = (one.said_at or datetime.now(UTC)).timestamp()
        if one.role is Role.USER and controls.delegations.gave(one.agent, one.text, at, earlier):
            fields = {**one.fields, "role": Role.OTHER.value, "name": _A_MODEL}
            done.append(replace(one, role=Role.OTHER, name=_A_MODEL, fields=fields))
        else:
            done.append(one)
    return done


def _checked(said: Said, path: str | None, report: Callable[[Problem], None]) -> Message | None:
    try:
        return checked_message(said.message, path)
    except InvalidInput as error:
        report(Problem(said.place, f"skipped. {error}"))
        return None
