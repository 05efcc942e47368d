"""One line for each thing that was kept, replaced or forgotten, with the way to take it back."""

import json
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from keepwell.agents.hook.spool import write_private
from keepwell.agents.product import Product
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.errors import NotFound
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Record
from keepwell.domain.scope import covers
from keepwell.domain.text import count
from keepwell.memory import Memory
from keepwell.writing.claim import RETRACTS

_LINES = 3
_QUOTE_CHARS = 120
_MOST_KEPT = 200
_TERMINAL_VERBS = {"forget": "revoke", "accept": "approve"}


class News:
    """What one store's users have not been told. Only ids are kept, so no words outlive erasure."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / "news" / f"{name}.json"
        self._lock = threading.Lock()

    def note(self, report: ConsolidationReport) -> None:
        retractions = [record for record in report.proposed if RETRACTS in record.metadata]
        if new := {
            r.id: dict(r.scope) for r in (*report.promoted, *report.withdrawn, *retractions)
        }:
            with self._lock:
                write_private(self._path, dict([*(self._load() | new).items()][-_MOST_KEPT:]))

    def waiting(self, memory: Memory) -> list[str]:
        """The ids of the records that this scope sees."""
        return [id for id, scope in self._load().items() if covers(scope, memory.scope)]

    def mark_told(self, ids: Collection[str]) -> None:
        if ids:
            with self._lock:
                write_private(self._path, {i: s for i, s in self._load().items() if i not in ids})

    def _load(self) -> dict[str, dict[str, str]]:
        return json.loads(self._path.read_bytes()) if self._path.exists() else {}


def lines(memory: Memory, ids: list[str], product: Product) -> list[str]:
    found: list[str] = []
    for id in ids[-_LINES:]:
        with suppress(NotFound):  # It has been erased since.
            found += filter(None, [_line(memory, memory.get(id), product)])
    if more := len(ids[:-_LINES]):
        found.append(f"{count(more, 'more change')}: `keepwell status` shows what is in force.")
    return found


def waiting_line(memory: Memory, product: Product) -> str | None:
    waiting = sum(1 for _ in memory.records(stage=Stage.PROPOSED))
    verb = "waits" if waiting == 1 else "wait"
    return (
        f"{count(waiting, 'suggestion')} {verb}: {how_to(product, 'review')}" if waiting else None
    )


def kept_line(memory: Memory, record: Record, product: Product) -> str:
    """Forgetting a successor would not bring back what it replaced, so that is restored."""
    new = f"{quoted(record)} {_reach(record)}"
    if not record.supersedes:
        return f"Kept {new}. To undo, {how_to(product, 'forget', record)}."
    old = [memory.get(id) for id in record.supersedes]
    undo = how_to(product, "restore", old[0])
    return f"Replaced {', '.join(map(quoted, old))} with {new}. To undo, {undo}."


def how_to(product: Product, verb: str, record: Record | None = None) -> str:
    """What the user types: a prompt, or where there are no commands, a line for the terminal."""
    target = f" {record.id[:8]}" if record else ""
    if product.takes_commands:
        return f"say `keepwell: {verb}{target}`"
    return f"run `keepwell {_TERMINAL_VERBS.get(verb, verb)}{target}`"


def quoted(record: Record) -> str:
    text = " ".join(record.text.split())
    return f"“{text if len(text) <= _QUOTE_CHARS else text[:_QUOTE_CHARS] + '…'}”"


def _reach(record: Record) -> str:
    if "project" in record.scope:
        return "for this project"
    return "for all your projects" if "user" in record.scope else "for everyone"


def _line(memory: Memory, record: Record, product: Product) -> str | None:
    if record.stage is Stage.PROPOSED and RETRACTS in record.metadata:
        target = quoted(memory.get(record.metadata[RETRACTS]))
        return f"Forget {target}? If so, {how_to(product, 'accept', record)}."
    if record.stage in (Stage.REVOKED, Stage.REJECTED):
        return f"Forgot {quoted(record)}. To undo, {how_to(product, 'restore', record)}."
    return kept_line(memory, record, product) if record.holds else None
