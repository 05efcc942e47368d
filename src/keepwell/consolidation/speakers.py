"""Which words in some turns are the user's own."""

from collections.abc import Sequence

from keepwell.domain.turn import Role, Turn
from keepwell.language.authorship import is_automated, own_sentences
from keepwell.language.sentences import Span


def own_spans(turns: Sequence[Turn]) -> dict[str, list[Span]]:
    """The user's own sentences in each turn of one session, by its id.

    They are worked out again, since an earlier release stored a looser reading. A turn that was
    stored with none, as in role-play, has none. Nor has a harness's turn, or a guest's.
    """
    has_guests = len({turn.speaker for turn in turns if turn.role is Role.USER and turn.name}) > 1
    return {
        turn.id: own_sentences(turn.text)
        if turn.own_spans and not is_automated(turn.text) and (_is_owner(turn) or not has_guests)
        else []
        for turn in turns
    }


def _is_owner(turn: Turn) -> bool:
    name, user = turn.speaker.casefold(), turn.scope["user"].casefold()
    return user.partition("@")[0] in (name, *name.split())
