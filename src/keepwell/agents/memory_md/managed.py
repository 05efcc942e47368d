"""The files whose marked part is kept current, and the memory that each of them shows."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from keepwell.admin.home_files import HomeFiles
from keepwell.agents.hook.spool import write_private
from keepwell.agents.memory_md import part
from keepwell.agents.memory_md.sync import SyncReport, sync
from keepwell.agents.user_files import read_text
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.text import digest
from keepwell.memory import Memory
from keepwell.store import Store

_NOTES = "synced"


class ManagedFiles:
    """Those of one store, which is known by its `name`."""

    def __init__(self, folder: Path, name: str) -> None:
        self._home = folder.parent
        self._notes = folder / _NOTES
        self._name = name

    def add(self, memory: Memory, path: Path, *, personal: bool) -> SyncReport:
        """Write the marked part, and keep it current from now on."""
        HomeFiles(self._home).note_managed(path)  # So that an erasure reaches the file.
        report = sync(memory, path, personal=personal)
        place = str(path.resolve())
        note = {"path": place, "store": self._name, "scope": {**memory.scope}, "personal": personal}
        write_private(self._notes / _note_name(place), note)
        return report

    def exist(self) -> bool:
        return any(self._own())

    def refresh(self, store: Store) -> None:
        """Write each part anew. One that the user has taken out stays out."""
        faults = []
        for at, note in self._own():
            path = Path(note["path"])
            try:
                if part.split(read_text(path), path).marked:
                    sync(store.scope(**note["scope"]), path, personal=note["personal"])
                elif path.parent.exists():  # A folder that has moved may yet turn up.
                    at.unlink(missing_ok=True)
            except (InvalidInput, PolicyError, OSError) as error:
                faults.append(str(error))
        if faults:
            raise InvalidInput(" ".join(faults))

    def _own(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        for at in self._notes.glob("*.json"):
            if (note := json.loads(at.read_bytes()))["store"] == self._name:
                yield at, note


def follow_move(folder: Path, old: Path, new: Path) -> None:
    """The files below `old` are now below `new`."""
    for at in list((folder / _NOTES).glob("*.json")):
        note = json.loads(at.read_bytes())
        if (path := Path(note["path"])).is_relative_to(old):
            moved = new / path.relative_to(old)
            HomeFiles(folder.parent).note_managed(moved)
            write_private(at.with_name(_note_name(str(moved))), {**note, "path": str(moved)})
            at.unlink(missing_ok=True)


def _note_name(place: str) -> str:
    return f"{digest(place).hex()[:32]}.json"
