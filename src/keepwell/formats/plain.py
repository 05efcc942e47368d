"""Plain `{role, content}` messages, alone or as the `messages` of a conversation."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.domain.text import digest
from keepwell.formats.fields import folded
from keepwell.formats.items import JsonEntry, PassedOver, Problem, Said, mapping, mappings
from keepwell.formats.salvage import BROKEN, Piece

_NAMES = "role content id name timestamp agent session_id cwd messages text tool_calls created_at"
_FIELDS = {folded(name): name for name in _NAMES.split()}


def recognises(value: Any) -> bool:
    if isinstance(value, list):
        return any(recognises(message) for message in value if isinstance(message, dict))
    fields = _known_case(value) if isinstance(value, dict) else {}
    return "role" in fields or isinstance(fields.get("messages"), list)


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Said | Problem | PassedOver]:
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
            if isinstance(blocks := message.get("content"), list):
                message["content"] = [_known_case(b) if isinstance(b, dict) else b for b in blocks]
            own_session = str(message.get("session_id") or session)
            if message.get("id") in (None, ""):
                message["id"] = ids.next(own_session, message.get("role"), message.get("content"))
            if "created_at" in message:
                message.setdefault("timestamp", message["created_at"])
            for inherited in header.keys() & {"agent", "timestamp"}:
                message.setdefault(inherited, header[inherited])
            folder = message.get("cwd") or header.get("cwd")
            yield Said(
                item.place, own_session, message, folder if isinstance(folder, str) else None
            )


def rebuilt(pieces: list[Piece]) -> list[dict[str, Any]]:
    """The whole messages in damaged text, as one conversation if they were under `messages`."""
    fields = [piece.field for piece in pieces]
    start = fields.index("messages") if "messages" in fields else 0
    if "type" in fields[:2] or "role" in fields[:start]:
        return []  # An entry of another format, or one message, which only quotes messages.
    messages = [value for name, value in pieces if not name and "role" in mapping(value)]
    if "messages" not in fields:
        return messages
    messages = mappings(pieces[start].value) + messages
    around = pieces[:start] + [piece for piece in pieces if piece.field in ("sessionid", "cwd")]
    header = {name: value for name, value in around if value is not BROKEN}
    return [{**header, "messages": messages}] if messages else []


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
    """With the fields that we read under their usual names, unless those are taken."""
    names = set(value)
    return {
        name if (usual := _FIELDS.get(folded(name), name)) in names else usual: part
        for name, part in value.items()
    }
