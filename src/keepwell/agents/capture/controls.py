"""What the user has told the hooks of this home to stay out of."""

import json
import re
import time
from pathlib import Path

from keepwell.agents.capture.delegation import Delegations
from keepwell.agents.hook.spool import write_private
from keepwell.domain.text import digest
from keepwell.memory import Memory

_TEMPORARY = re.compile(r"\s*keepwell:\s*temporary\b", re.IGNORECASE)


def asks_for_temporary(prompt: str) -> bool:
    return bool(_TEMPORARY.match(prompt))


class Controls:
    """Excluded projects and temporary conversations: a file for each, so writers never collide."""

    def __init__(self, folder: Path) -> None:
        self.delegations = Delegations(folder)
        self._excluded = folder / "excluded"
        self._temporary = folder / "temporary"
        self._gaps = folder / "gaps"

    def exclude(self, project: str) -> None:
        write_private(_entry(self._excluded, project), project)

    def include(self, project: str) -> None:
        if self.excludes(project):
            self.note_gap(project)
            _entry(self._excluded, project).unlink()

    def note_gap(self, name: str) -> None:
        """Note that a project was excluded until now, so that it is not caught up."""
        write_private(_entry(self._gaps, name), time.time())

    def gap_end(self, name: str) -> float:
        path = _entry(self._gaps, name)
        return float(path.read_text()) if path.exists() else 0

    def excludes(self, project: str | None) -> bool:
        return project is not None and _entry(self._excluded, project).exists()

    def excluded(self) -> list[str]:
        return sorted(json.loads(path.read_bytes()) for path in self._excluded.glob("*.json"))

    def make_temporary(self, session: str) -> None:
        write_private(_entry(self._temporary, session), session)

    def erase_and_make_temporary(self, memory: Memory, session: str) -> None:
        if not self.is_temporary(session):
            memory.session(session).delete()
            self.make_temporary(session)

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
