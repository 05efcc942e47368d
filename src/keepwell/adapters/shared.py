"""What several adapters need."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from keepwell.domain.errors import Unavailable
from keepwell.domain.hit import Hit
from keepwell.domain.record import Receipt
from keepwell.memory import Memory

_log = logging.getLogger("keepwell.adapters")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around a framework's imports, so that their failure says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. Install it with: pip install 'keepwell[{extra}]'", name=error.name
        ) from error


def metadata_of(hit: Hit) -> dict[str, Any]:
    """A record's own metadata, and what a caller needs to weigh the hit."""
    about = {"id": hit.id, "layer": hit.layer.value, "score": hit.score}
    if record := hit.record:
        standing = {"origin": record.origin.value, "status": record.status.value}
        return {**record.metadata, **about, "kind": record.kind, **standing}
    return {**about, "role": str(hit.role), "session_id": hit.sources[0].session_id}


def consolidate_if_possible(memory: Memory) -> None:
    """So that the next conversation knows. If it fails, the turns wait and the chat goes on."""
    try:
        memory.consolidate()
    except Unavailable as error:
        _log.warning("The conversation is stored, and will be consolidated later. %s", error)


def warn_unless_in_force(receipt: Receipt) -> None:
    """For a framework whose call returns nothing. The line names the record, not its text."""
    if not receipt.record.holds:
        _log.warning(
            "Record %s is not in force (%s). See `keepwell review`.",
            receipt.record.id,
            receipt.outcome,
        )
