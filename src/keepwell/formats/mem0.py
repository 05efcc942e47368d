"""Mem0 exports: rows of `memory`, bare or under `results`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.items import Event, JsonEntry, Problem, Remembered, mapping, mappings, string
from keepwell.formats.salvage import Piece

_LISTS = ("results", "memories")
_KEPT_FIELDS = (
    "id",
    "user_id",
    "agent_id",
    "run_id",
    "actor_id",
    "role",
    "categories",
    "created_at",
)


def recognises(value: Any) -> bool:
    return "content" not in mapping(value) and any("memory" in r for r in mappings(_rows(value)))


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    for item in items:
        if mapping(item.value).get("next"):
            yield Problem(item.place, "this is one page of an export; the others are not in it")
        rows = _rows(item.value)
        for number, row in enumerate(map(mapping, rows), 1):
            place = item.place if len(rows) == 1 else f"{item.place}, memory {number}"
            if not string(row.get("memory")).strip():
                yield Problem(place, "a row without a memory; skipped")
                continue
            origin = {name: row[name] for name in _KEPT_FIELDS if row.get(name)}
            yield Remembered(
                place=place,
                text=row["memory"],
                said_at=row.get("updated_at") or row.get("created_at"),
                expires_at=_end_of(row.get("expiration_date")),
                user=str(row["user_id"]) if row.get("user_id") else None,
                metadata={**mapping(row.get("metadata")), "mem0": origin},
            )


def rebuilt(pieces: list[Piece]) -> list[dict[str, Any]]:
    """The whole rows in damaged text."""
    rows = [value for name, value in pieces if not name]
    rows += [row for piece in pieces if piece.field in _LISTS for row in mappings(piece.value)]
    return list(filter(recognises, rows))


def _end_of(expiry: object) -> object:
    """Mem0 still shows a memory on the day of its `expiration_date`."""
    return f"{expiry}T23:59:59Z" if re.fullmatch(r"\d{4}-\d\d-\d\d", string(expiry)) else expiry


def _rows(value: Any) -> list[Any]:
    listed = mapping(value).get("results", mapping(value).get("memories"))
    return listed if isinstance(listed, list) else [value]
