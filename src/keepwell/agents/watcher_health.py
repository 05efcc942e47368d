"""Whether the conversations of Codex and OpenClaw reach memory, for `keepwell doctor`."""

import time
from contextlib import suppress
from pathlib import Path

from keepwell.agents.capture.watcher import load, note_of, read_until
from keepwell.agents.hook.paths import LOG, home_path
from keepwell.agents.install import codex, openclaw
from keepwell.domain.errors import KeepwellError
from keepwell.domain.text import count
from keepwell.formats.detect import find_files
from keepwell.store import Store

_STUCK_SECONDS = 600
_PRODUCTS = {"codex": codex.transcript_folders, "openclaw": openclaw.transcript_folders}


def check(store: Store) -> str:
    """Say what is followed, or raise with each fault and its fix."""
    folder = Path(home_path(), "hooks")
    notes = [note for name in _PRODUCTS if (note := note_of(folder, name)).exists()]
    if faults := [fault for note in notes if (fault := _fault(note, store, folder / LOG))]:
        raise KeepwellError(" ".join(faults))
    if not notes:
        return "neither Codex nor OpenClaw is installed"
    return f"no conversation of {' or '.join(note.stem for note in notes)} is overdue"


def _fault(note: Path, store: Store, log: Path) -> str | None:
    product = note.stem
    install = f"`keepwell install {product}`"
    try:
        followed = load(note)
        unread_from = read_until(note, followed)
    except (OSError, ValueError, TypeError):
        return (
            f"What is noted of {product} in {note.parent} cannot be read."
            f" Run `keepwell uninstall {product}`, then {install}."
        )
    for folder in _PRODUCTS[product]():
        if str(folder.absolute()) not in followed.folders:
            return f"{product} now writes to {folder}, which is not followed. Run {install}."
    if store.scope(**followed.scope).capture_paused():
        return None
    # Whatever has stopped the service, or kept it from starting, shows as this.
    if unread := _changed_between(followed.folders, unread_from, time.time() - _STUCK_SECONDS):
        return (
            f"{product} has {count(unread, 'conversation')} overdue for capture. See {log}, then"
            f" run `keepwell stop` and {install}, with the settings that {product} is given."
        )
    return None


def _changed_between(folders: list[str], start: float, end: float) -> int:
    changed = 0
    for path in find_files(folders, may_be_empty=True):
        with suppress(FileNotFoundError):
            changed += start < path.stat().st_mtime < end
    return changed
