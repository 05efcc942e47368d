"""Noticing that the file behind a record has changed or gone."""

import hashlib
from dataclasses import replace
from pathlib import Path

from keepwell.db import record_writes
from keepwell.db.transaction import Transaction
from keepwell.domain.record import Record, Source

_HASH = "sha256:"


def versioned(source: Source) -> Source:
    """`source` with the hash and full path of its file, if it cites one and gives no version."""
    if source.path is None or source.version or source.session_id:
        return source
    path = Path(source.path).absolute()
    version = _version(path)
    return replace(source, path=str(path), version=version) if version else source


def change_behind(record: Record) -> str | None:
    """How a file that `record` cites differs from when it was last validated, if one does."""
    for path, source in _files(record).items():
        present = _version(path)
        if present is None:
            return "its source file has gone"
        if (source.version or "").startswith(_HASH):
            if present != source.version:
                return "its source file has changed"
        elif path.stat().st_mtime > record.last_validated_at.timestamp():
            return "its source file has changed"
    return None


def note_present_versions(tx: Transaction, record: Record) -> None:
    """Cite each file as it is now, so that a confirmed record does not go stale again at once."""
    changed = [
        Source(path=str(path), version=version)
        for path, source in _files(record).items()
        if (version := _version(path) or "gone") != source.version
    ]
    if changed:
        scope_id = tx.open_scope("read", {**record.scope, "user": tx.user})
        record_writes.add_sources(tx, record.id, scope_id, changed)


def _files(record: Record) -> dict[Path, Source]:
    """The latest citation of each file. Transcripts grow and get cleaned up, so none counts."""
    latest = {Path(s.path): s for s in record.sources if s.path and not s.session_id}
    return {path: s for path, s in latest.items() if path.is_absolute() and s.version != "gone"}


def _version(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return _HASH + hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # To Keepwell, a file that it cannot read has gone.
        return None
