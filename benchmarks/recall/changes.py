"""Whether `context` shows an old value without the one that replaced it.

A line of the file holds a statement, a later one that changes it, and a question that both answer.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from uuid import uuid4

from conversations import Conversation
from page import table

import keepwell

PAIRS = Path(__file__).parents[1] / "data" / "changes.tsv"
_FORMS = [("turn", "turn"), ("record", "turn"), ("record", "record")]


def changes_report(store: keepwell.Store, background: Conversation, pairs: Path = PAIRS) -> str:
    """Each pair is said in a project of its own: alone, and by the user of `background`."""
    cases = [line.split("\t")[:3] for line in pairs.read_text("utf-8").splitlines()]
    users = {"nothing else": str(uuid4()), f"{len(background.messages)} turns": str(uuid4())}
    for session, messages in background.sessions.items():
        store.scope(user=list(users.values())[1]).session(session).append(messages)
    rows = []
    for (among, user), forms in product(users.items(), _FORMS):
        seen = Counter(
            _outcome(store.scope(user=user, project=str(uuid4())), forms, *c) for c in cases
        )
        rows.append([", then a ".join(forms), among, *(str(seen[name]) for name in _OUTCOMES)])
    return table([f"Of {len(cases)} changes, said as a", "Among", *_OUTCOMES], *rows)


_OUTCOMES = ("Old alone", "Both, unmarked", "Both, marked", "New alone", "Neither")


def _outcome(
    memory: keepwell.Memory, forms: tuple[str, str], old: str, new: str, asked: str
) -> str:
    for form, text, days in zip(forms, (old, new), (30, 1), strict=True):
        at = datetime.now(UTC) - timedelta(days)
        if form == "record":
            memory.remember(text, valid_from=at)
        else:
            memory.session(str(days)).append(
                [{"role": "user", "content": text, "timestamp": at.isoformat()}]
            )
    hits = memory.context(asked, trace=False).hits
    earlier, later = (next((h for h in hits if h.text in text), None) for text in (old, new))
    if earlier and later:
        return "Both, marked" if later.id in earlier.outdated_by else "Both, unmarked"
    return "Old alone" if earlier else "New alone" if later else "Neither"
