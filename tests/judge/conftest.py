import pytest

import keepwell

from .scripted import ScriptedJudge
from support import user_says


@pytest.fixture
def judged(mem):
    """Says something in a new session, and has a judge answer with `items`."""

    def say(said, *items, memory=mem, **fields):
        say.sessions += 1
        memory.session(f"s{say.sessions}").append(user_says(said, **fields))
        say.model = ScriptedJudge(*items)
        return memory.consolidate(keepwell.Judge(say.model, name="scripted"))

    say.sessions = 0
    return say
