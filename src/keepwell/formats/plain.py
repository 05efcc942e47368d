"""Plain `{role, content}` messages, alone or as the `messages` of a conversation."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.domain.text import digest
from keepwell.formats.items import Item, PassedOver, Problem, Said

_FIELDS = {"role", "content", "id", "name", "timestamp", "agent", "session_id", "cwd", "messages"}


def recognises(value: Any) -> bool:
    if isinstance(value, list):
        return any(recognises(message) for message in value if isinstance(message, dict))
    fields = _known_case(value) if isinstance(value, dict) else {}
    return "role" in fields or isinstance(fields.get("messages"), list)


def read(items: Iterable[Item], path: Path) -> Iterator[Said | Problem | PassedOver]:
    """Each message. A file is one session, unless its messages or conversations name their own."""
    file_session = session_of_file(path)
    ids = StableIds()
    conversations = StableIds()
    for item in items:
        header = _known_case(item.value) if isinstance(item.value, dict) else {}
        messages = item.value if isinstance(item.value, list) else header.get("messages")
        session = file_session
        if "role" in header or not isinstance(messages, list):
            header, messages = {}, [item.value]
        else:
            # Named by how it opens, which neither growth nor a repair elsewhere changes.
            number = conversations.next(messages[:1])
            session = str(header.get("session_id") or f"{file_session}-{number}")
        for message in messages:
            if not isinstance(message, dict):
                yield Problem(item.place, "not a message with a role and content; skipped")
                continue
            message = _known_case(message)
            own_session = str(message.get("session_id") or session)
            if message.get("id") in (None, ""):
                message["id"] = ids.next(own_session, message.get("role"), message.get("content"))
            for inherited in header.keys() & {"agent", "timestamp"}:
                message.setdefault(inherited, header[inherited])
            folder = message.get("cwd") or header.get("cwd")
            yield Said(
                item.place, own_session, message, folder if isinstance(folder, str) else None
            )


def session_of_file(path: Path) -> str:
    """A session id for a file that gives none. Two files of one name get different ones."""
    return f"{path.stem[:100]}-{digest(str(path)).hex()[:8]}"


class StableIds:
    """Ids for messages that have none, which stay the same when a file is read again or grows."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, *parts: object) -> str:
        """The id of the next message that is made of `parts`."""
        name = digest(json.dumps(parts, sort_keys=True)).hex()[:12]
        self._seen[name] += 1
        return name if self._seen[name] == 1 else f"{name}-{self._seen[name]}"


def _known_case(value: dict[str, Any]) -> dict[str, Any]:
    return {(n if (n := name.strip().lower()) in _FIELDS else name): v for name, v in value.items()}
