"""Events that the service has not finished with, kept on disk until it has."""

import hashlib
import json
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell.agents.hook.paths import SPOOL

_DRAFT_SECONDS = 60
_KEPT_SECONDS = 90 * 86_400
_KEPT = (
    *("hook_event_name", "session_id", "agent_id", "source", "prompt"),
    *("transcript_path", "agent_transcript_path", "cwd", "launched_in"),
)


def store_name(url: str | None, api_key: str | None) -> str:
    """Tells the stores of one home apart, without putting a password or key on disk."""
    return hashlib.sha256(json.dumps([url, api_key]).encode()).hexdigest()[:16]


def leave(folder: str, request: dict[str, Any]) -> None:
    """Keep what it takes to catch up on `request`, with its secrets masked."""
    kept = {name: value for name, value in request.items() if name not in ("url", "api_key")}
    kept["payload"] = {name: request["payload"].get(name) for name in _KEPT}
    if request["temporary"]:
        del kept["payload"]["prompt"]
    elif isinstance(prompt := kept["payload"]["prompt"], str):
        from keepwell.secrets import mask  # It takes as long to load as a whole hook.

        kept["payload"]["prompt"] = mask(prompt)
    store = store_name(request["url"], request["api_key"])
    write_private(Path(folder, SPOOL, f"{store}-{request['at']:.6f}-{os.getpid()}.json"), kept)


def waiting(folder: Path, store: str) -> list[Path]:
    """A store's events, oldest first."""
    return sorted((folder / SPOOL).glob(f"{store}-*.json"))


def sweep(folder: Path) -> None:
    """Remove old files, and the drafts that a killed process left."""
    for path in folder.glob("*"):
        with suppress(FileNotFoundError):
            lifetime = _DRAFT_SECONDS if path.suffix == ".new" else _KEPT_SECONDS
            if path.stat().st_mtime < time.time() - lifetime:
                path.unlink()


def write_private(path: Path, value: object) -> None:
    """Write JSON that only its owner can read, and that nobody sees half written."""
    path.parent.mkdir(0o700, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(json.dumps(value))
    draft.replace(path)
