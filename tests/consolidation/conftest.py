from itertools import count

import pytest


@pytest.fixture
def chat(mem):
    """Appends turns and consolidates. A turn is a user's text, or a (role, text) pair."""
    ids = count(1)

    def say(*turns, session="s1", memory=mem, **fields):
        pairs = [("user", turn) if isinstance(turn, str) else turn for turn in turns]
        memory.session(session).append(
            [
                {"role": role, "content": text, "id": f"m{next(ids)}", **fields}
                for role, text in pairs
            ]
        )
        return memory.consolidate()

    return say


@pytest.fixture
def everything(store):
    """Gives all of ana's records, in any scope and state."""
    return lambda: list(store.scope(user="ana").inspect().records(stage=None, status=None))
