"""Records in the shapes that Mem0 returns."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from keepwell.domain.lifecycle import HOLDING, Stage
from keepwell.domain.record import Origin, Record, Revision
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn

Row: TypeAlias = dict[str, Any]

# Promotion drops `agent` and `task`, so that agents share what they are told. Mem0's do not.
LABELS = {"user_id": "user", "agent_id": "client", "run_id": "workflow"}
SERVICE_USER = "mem0"  # Owns what is added with no user_id.
SESSION_PREFIX = "mem0-"
TAGGED = "metadata given with the conversation"  # To Mem0 that revision is part of the ADD.
_LIFTED = ("actor_id", "role", "expiration_date")
_EXPORTED = ("agent_id", "run_id", "actor_id", "role", "categories", "created_at")


def memory_id(record: Record | Turn) -> str:
    """An id that also names the user, since Mem0's `get` does not and no handle spans users."""
    return f"{record.id}:{quote(record.scope['user'], safe='')}"


def split_id(id: str) -> tuple[str, str]:
    """The record's id and the user, which is empty if `id` is not one of ours."""
    record_id, _, user = str(id).partition(":")
    return record_id, unquote(user)


def is_ours(record: Record) -> bool:
    """Mem0 has no records that users share, nor any that last for one conversation."""
    return "user" in record.scope and "session" not in record.scope


def row(record: Record) -> Row:
    metadata = dict(record.metadata)
    # An import lands on the user, where every agent finds it, and notes the ids that it had.
    exported = metadata.pop("mem0", None) if record.origin is Origin.IMPORTED else None
    kept = exported if isinstance(exported, Mapping) else {}
    imported = {name: kept[name] for name in _EXPORTED if kept.get(name) is not None}
    return _row(record, metadata, record.created_at, record.updated_at) | imported


def turn_row(turn: Turn, metadata: Row) -> Row:
    return _row(turn, {**metadata, "role": "user"}, turn.said_at, turn.said_at)


def ids_in(scope: Scope) -> dict[str, str]:
    return {name: scope[label] for name, label in LABELS.items() if label in scope}


def added(records: list[Record]) -> Row:
    results = [{**_brief(record), "event": "ADD"} for record in records if record.holds]
    pending = [_brief(record) for record in records if record.stage is Stage.PROPOSED]
    return {"results": results} | ({"pending": pending} if pending else {})


def history_rows(record: Record, revisions: list[Revision]) -> list[Row]:
    """The revisions that brought the record into force, changed it, or took it out."""
    rows = []
    for revision in revisions:
        old, new = _held(revision.before), _held(revision.after)
        if old == new or revision.reason == TAGGED:
            continue
        rows.append(
            {
                "id": f"{record.id}:{revision.number}",
                "memory_id": memory_id(record),
                "old_memory": old and old[0],
                "new_memory": new and new[0],
                "event": "UPDATE" if old and new else "ADD" if new else "DELETE",
                "created_at": record.created_at.isoformat(),
                "updated_at": revision.at.isoformat(),
                "is_deleted": new is None,
                "actor_id": record.metadata.get("actor_id"),
                "role": record.metadata.get("role"),
            }
        )
    return rows


def expiration(given: date | str | None) -> str | None:
    """A date as Mem0 stores it: YYYY-MM-DD."""
    try:
        return None if given is None else date.fromisoformat(str(given)[:10]).isoformat()
    except ValueError as error:
        raise ValueError(f"expiration_date must be YYYY-MM-DD, not {given!r}.") from error


def has_expired(row: Mapping[str, Any]) -> bool:
    today = datetime.now(UTC).date().isoformat()
    return str(row.get("expiration_date", today)) < today


def _brief(record: Record) -> Row:
    return {"id": memory_id(record), "memory": record.text}


def _held(state: Row | None) -> tuple[str, Row] | None:
    if state and state["stage"] == Stage.DURABLE and state["status"] in HOLDING:
        return state["text"], state["metadata"]
    return None


def _row(stored: Record | Turn, metadata: Row, created: datetime, updated: datetime) -> Row:
    lifted = {name: value for name in _LIFTED if (value := metadata.pop(name, None)) is not None}
    return {
        "id": memory_id(stored),
        "memory": stored.text,
        "hash": hashlib.md5(stored.text.encode(), usedforsecurity=False).hexdigest(),
        "metadata": metadata or None,
        "created_at": created.isoformat(),
        "updated_at": updated.isoformat(),
        **ids_in(stored.scope),
        **lifted,
    }
