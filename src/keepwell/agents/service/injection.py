"""The text that a hook injects: nothing twice, and never over Claude Code's limit."""

from collections.abc import Iterable

from keepwell.agents.capture.conversation import mark
from keepwell.domain import marker

LIMIT = 10_000

_ROOM = LIMIT - 200
_ITEM_CHARS = 4500  # Half the room, since a character can count twice.


class Injection:
    """Items under headings. `added` holds the marks of those that were new and had room."""

    def __init__(self, shown: Iterable[str] = (), reader: str = "") -> None:
        self.added: list[str] = []
        self.record_ids: list[str] = []
        self.is_full = False
        self._shown = set(shown)
        self._reader = reader
        self._sections: dict[str, list[str]] = {}
        self._size = 0

    def add(self, heading: str, item: str, record_id: str | None = None) -> None:
        if (seen := mark(f"{self._reader} {item}")) in self._shown:
            return
        if _length(item) > _ROOM - 200:
            item = f"{item[:_ITEM_CHARS]}… (cut short)"
        size = _length(item) + 1 + (0 if heading in self._sections else _length(heading) + 1)
        if self._size + size > _ROOM:
            self.is_full = True
            return
        self._sections.setdefault(heading, []).append(item)
        self._size += size
        self._shown.add(seen)
        self.added.append(seen)
        self.record_ids += filter(None, [record_id])

    @property
    def text(self) -> str:
        lines = [line for heading, items in self._sections.items() for line in (heading, *items)]
        return "\n".join([marker.OPEN, *lines, marker.CLOSE]) if lines else ""


def _length(text: str) -> int:
    """As JavaScript counts it."""
    return len(text.encode("utf-16-le", "replace")) // 2
