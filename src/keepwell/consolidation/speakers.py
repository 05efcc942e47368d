"""Which words in some turns are the user's own."""

from collections.abc import Sequence
from itertools import pairwise

from keepwell.domain.turn import Role, Turn
from keepwell.language.authorship import is_automated, own_sentences
from keepwell.language.requests import is_about_last_turn, is_off_the_record
from keepwell.language.sentences import Span


def own_spans(turns: Sequence[Turn]) -> dict[str, list[Span]]:
    """The sentences that may be learned from in each turn of one session, by its id.

    They are worked out again, since an earlier release stored a looser reading. A turn that was
    stored with none, as in role-play, has none. Nor has a harness's turn, a guest's, or one that
    the user does not want saved.
    """
    prompts = [turn for turn in turns if turn.role is Role.USER]
    has_guests = len({turn.speaker for turn in prompts if turn.name}) > 1
    places = [at for at, turn in enumerate(turns) if turn.role is Role.USER]
    regretted = {
        turns[at].id
        for at, after in pairwise(places)
        if is_about_last_turn(turns[after].text, reply=reply_before(turns[at:after]))
    }
    return {
        turn.id: _own(turn.text)
        if turn.own_spans and turn.id not in regretted and (not has_guests or _is_owner(turn))
        else []
        for turn in turns
    }


def reply_before(earlier: Sequence[Turn]) -> str:
    """The assistant's words that end these turns, if they end so."""
    return earlier[-1].text if earlier and earlier[-1].role is Role.ASSISTANT else ""


def _own(text: str) -> list[Span]:
    if is_automated(text) or is_off_the_record(text):
        return []
    return own_sentences(text)


def _is_owner(turn: Turn) -> bool:
    name, user = turn.speaker.casefold(), turn.scope["user"].casefold()
    return user.partition("@")[0] in (name, *name.split())
