"""What of new messages is private, and which sentences are the user's own word.

Both can depend on earlier turns: a reply may repeat what was private, and role-play goes on.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from keepwell.domain.text import Span
from keepwell.domain.turn import Message, Role, Turn
from keepwell.language.authorship import PRIVATE, is_role_play, own_sentences
from keepwell.language.requests import is_about_next_turn, is_off_the_record, without_private_parts
from keepwell.secrets import masked_json

LOOK_BACK = 10


def read(
    messages: Iterable[Message], earlier: Sequence[Turn]
) -> Iterator[tuple[Message, list[Span]]]:
    """Each message as it may be stored, with its own sentences.

    `earlier` holds the user's last turns in the session, latest first.
    """
    was_private = bool(earlier) and PRIVATE in earlier[0].text
    is_announced = bool(earlier) and is_about_next_turn(earlier[0].text)
    in_role = _was_in_role(earlier)
    for message in messages:
        if message.role is not Role.USER:
            is_echo = was_private and message.role is Role.ASSISTANT and message.text
            yield _withheld(message, "") if is_echo else message, []
            continue
        message = _withheld(message, PRIVATE) if is_announced else _without_private(message)
        is_announced = is_about_next_turn(message.text)
        was_private = PRIVATE in message.text
        in_role = is_role_play(message.text, was=in_role)
        yield message, [] if in_role else own_sentences(message.text)


def _was_in_role(earlier: Sequence[Turn]) -> bool:
    """A turn in role-play is stored with no own sentences, though it reads as if it had some."""
    for turn in earlier:
        if is_role_play(turn.text, was=False):
            return True
        if turn.own_spans or own_sentences(turn.text):
            return not turn.own_spans
    return False


def _without_private(message: Message) -> Message:
    if (text := without_private_parts(message.text)) != message.text:
        fields = masked_json(message.fields, without_private_parts)
        message = replace(message, text=text, fields=fields)
    return _withheld(message, PRIVATE) if is_off_the_record(text) else message


def _withheld(message: Message, text: str) -> Message:
    """An application replays its own history, so `messages()` still gives that back whole."""
    is_captured = message.path or message.agent
    fields = {**message.fields, "content": PRIVATE} if is_captured else message.fields
    return replace(message, text=text, fields=fields)
