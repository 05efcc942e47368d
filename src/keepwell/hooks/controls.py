"""What the user has told the hooks of this home to stay out of."""

import json
import re
from pathlib import Path

from keepwell.domain.text import digest
from keepwell.hooks.spool import write_private
from keepwell.memory import Memory

_TEMPORARY = re.compile(r"\s*keepwell:\s*temporary\b", re.IGNORECASE)


def asks_for_temporary(prompt: str) -> bool:
    return bool(_TEMPORARY.match(prompt))


class Controls:
    """Excluded projects and temporary conversations: a file for each, so writers never collide."""

    def __init__(self, folder: Path) -> None:
        self._excluded = folder / "excluded"
        self._temporary = folder / "temporary"

    def exclude(self, project: str) -> None:
        write_private(_entry(self._excluded, project), project)

    def include(self, project: str) -> None:
        _entry(self._excluded, project).unlink(missing_ok=True)

    def excludes(self, project: str | None) -> bool:
        return project is not None and _entry(self._excluded, project).exists()

    def excluded(self) -> list[str]:
        return sorted(json.loads(path.read_bytes()) for path in self._excluded.glob("*.json"))

    def make_temporary(self, session: str) -> None:
        write_private(_entry(self._temporary, session), session)

    def is_temporary(self, session: str) -> bool:
        return _entry(self._temporary, session).exists()

    def allow_capture(self, memory: Memory, session: str) -> bool:
        return not (
            self.is_temporary(session)
            or self.excludes(memory.scope.get("project"))
            or memory.capture_paused()
        )


def _entry(folder: Path, name: str) -> Path:
    return folder / f"{digest(name).hex()[:32]}.json"
