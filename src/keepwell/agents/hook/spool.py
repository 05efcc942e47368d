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

_KEPT = ("hook_event_name", "session_id", "transcript_path", "cwd", "source", "prompt")
_DRAFT_SECONDS = 60

# Within the service, so that masking cannot bring back an event that has just been discarded.
_changing = threading.Lock()


def store_name(url: str | None, api_key: str | None) -> str:
    """Tells the stores of one home apart, without putting a password or key on disk."""
    return hashlib.sha256(json.dumps([url, api_key]).encode()).hexdigest()[:16]


def leave(folder: str, request: dict[str, Any]) -> None:
    """Keep what it takes to catch up on `request`."""
    kept = {name: value for name, value in request.items() if name not in ("url", "api_key")}
    kept["payload"] = {name: request["payload"].get(name) for name in _KEPT}
    if request["temporary"]:
        del kept["payload"]["prompt"]
    store = store_name(request["url"], request["api_key"])
    write_private(Path(folder, SPOOL, f"{store}-{request['at']:.6f}-{os.getpid()}.json"), kept)


def waiting(folder: Path, store: str) -> list[Path]:
    """A store's events, oldest first."""
    return sorted((folder / SPOOL).glob(f"{store}-*.json"))


def discard(path: Path) -> None:
    with _changing:
        path.unlink(missing_ok=True)


def mask_prompts(folder: Path, done: set[Path]) -> set[Path]:
    """Mask the secrets in each event that is not `done`, and give those that now are.

    The service does this, since loading the patterns takes longer than a hook has left.
    """
    from keepwell.secrets import mask

    for draft in (folder / SPOOL).glob("*.new"):  # Left by a hook that was killed.
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                draft.unlink()
    paths = set((folder / SPOOL).glob("*.json"))
    for path in paths - done:
        # A damaged file is reported and dropped when its store takes it in.
        with _changing, suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            event = json.loads(path.read_bytes())
            prompt = event["payload"]["prompt"]
            if isinstance(prompt, str) and (masked := mask(prompt)) != prompt:
                event["payload"]["prompt"] = masked
                write_private(path, event)
    return paths


def write_private(path: Path, value: object) -> None:
    """Write JSON that only its owner can read, and that nobody sees half written."""
    path.parent.mkdir(0o700, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}.new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(json.dumps(value))
    draft.replace(path)
