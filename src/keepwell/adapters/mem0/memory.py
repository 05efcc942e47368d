"""Mem0's calls, on records."""

import logging
import math
import re
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import islice
from types import EllipsisType
from typing import Any, Self
from uuid import uuid4

from keepwell import memory as handles
from keepwell.adapters.mem0 import rows
from keepwell.adapters.mem0.filters import Test, compiled
from keepwell.adapters.mem0.rows import LABELS, Row
from keepwell.aio.threads import Threaded
from keepwell.connecting import connect
from keepwell.domain.errors import NotFound, ScopeError
from keepwell.domain.marker import without_injected
from keepwell.domain.record import Record
from keepwell.formats.messages import text_of
from keepwell.store import Store

SERVICE_USER = "mem0"  # Owns what is added with no user_id.

_NOTE = re.compile(r".{1,300}(?<![?？])")
_log = logging.getLogger("keepwell.adapters")


class Memory:
    """Mem0's `Memory` on a Keepwell store: the one given, or else that of `keepwell.connect()`."""

    def __init__(self, store: Store | None = None) -> None:
        self._store = store or connect()
        self._owns_store = store is None

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """Connect as `keepwell.connect()` does. Mem0's providers have no part to play."""
        _warn_of_unused(config_dict)
        return cls()

    def add(
        self,
        messages: str | Row | list[Row],
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Row | None = None,
        expiration_date: date | str | None = None,
        infer: bool = True,
    ) -> Row:
        """Keep what matters in `messages`, or without `infer` each as it is.

        Anything that waits for review is listed under `pending`, beside `results`.
        """
        ids = {"user_id": user_id, "agent_id": agent_id, "run_id": run_id}
        memory = self._handle({name: id for name, id in ids.items() if id is not None})
        metadata = dict(metadata or {})
        if expiration_date is not None:
            metadata["expiration_date"] = rows.expiration(expiration_date)
        given = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        listed = [given] if isinstance(given, Mapping) else given
        if infer:
            written = _inferred(memory, listed, metadata, _is_note(messages))
        else:
            written = [_kept(memory, m, metadata) for m in listed if m.get("role") != "system"]
        return rows.added(list(filter(_is_ours, written)))

    def search(
        self,
        query: str,
        *,
        top_k: int = 20,
        filters: Row | None = None,
        threshold: float = 0.1,
        rerank: bool = False,
        explain: bool = False,
        show_expired: bool = False,
        **top_level: object,
    ) -> Row:
        """The best records. A `score` is Keepwell's, squeezed to between 0 and 1."""
        memory, passes = self._selection(filters, show_expired, top_level)
        limit = max(top_k, 1)
        while True:
            hits = memory.recall(query, limit=limit, layers=["semantic"])
            found: list[Row] = [
                {**rows.row(hit.record), "score": _squeezed(hit.score)}
                | ({"score_details": hit.why} if explain else {})
                for hit in hits
                if hit.record and _is_ours(hit.record) and passes(rows.row(hit.record))
            ]
            if len(found) >= top_k or len(hits) < limit:
                return {"results": [row for row in found[:top_k] if row["score"] >= threshold]}
            limit *= 4

    def get_all(
        self,
        *,
        filters: Row | None = None,
        top_k: int = 20,
        show_expired: bool = False,
        **top_level: object,
    ) -> Row:
        memory, passes = self._selection(filters, show_expired, top_level)
        return {"results": list(islice(_rows_in(memory, passes), top_k))}

    def get(self, memory_id: str) -> Row | None:
        record = self._record(memory_id)
        return rows.row(record) if record and record.holds else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Row | None = None,
        expiration_date: date | str | EllipsisType | None = ...,
        data: str | None = None,
    ) -> Row:
        """Change a record in place. New metadata is laid over the old."""
        text, changes = data if text is None else text, dict(metadata or {})
        if expiration_date is not ...:
            changes["expiration_date"] = rows.expiration(expiration_date)
        if text is None and not changes:
            raise ValueError("There is nothing to update. Give text, metadata or expiration_date.")
        record = self._in_force(memory_id)
        self._store.scope(**record.scope).edit(
            record.id, text=text, metadata=record.metadata | changes, reason="updated through Mem0"
        )
        return {"message": "Memory updated successfully!"}

    def delete(self, memory_id: str) -> Row:
        """Revoke a record. Its history stays until the user is erased."""
        record = self._in_force(memory_id)
        self._store.scope(**record.scope).revoke(record.id, reason="deleted through Mem0")
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> Row:
        """Revoke every record with these ids, as one run that can be undone."""
        ids = {"user_id": user_id, "agent_id": agent_id, "run_id": run_id}
        filters = {name: id for name, id in ids.items() if id is not None}
        memory, passes = self._selection(filters, True, {})
        with memory.run("delete all"):
            for row in list(_rows_in(memory, passes)):
                self.delete(row["id"])
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[Row]:
        if record := self._record(memory_id):
            return rows.history_rows(record, self._store.scope(**record.scope).history(record.id))
        return []

    def close(self) -> None:
        """Close the store, if this object opened it."""
        if self._owns_store:
            self._store.close()

    def _handle(self, ids: Mapping[str, Any]) -> handles.Memory:
        if not ids:
            raise ValueError("Name at least one of user_id, agent_id and run_id.")
        labels = {LABELS[name]: id for name, id in ids.items()}
        try:
            return self._store.scope(**{"user": SERVICE_USER, **labels})
        except ScopeError as error:
            raise ValueError(f"Each id must be one piece of text. {error}") from error

    def _selection(
        self, filters: Row | None, show_expired: bool, top_level: Mapping[str, object]
    ) -> tuple[handles.Memory, Test]:
        """The handle that reaches what `filters` asks for, and the test of each row."""
        if top_level:
            raise ValueError(f"{min(top_level)} is not an argument here. Ids go in filters.")
        test = compiled(filters or {})
        clauses = [filters or {}, *(filters or {}).get("AND", [])]
        ids = {name: clause[name] for clause in clauses for name in LABELS if name in clause}

        def passes(row: Mapping[str, Any]) -> bool:
            is_shown = show_expired or not rows.has_expired(row)
            return is_shown and test({**(row["metadata"] or {}), **row})

        return self._handle(ids).inspect(), passes

    def _record(self, memory_id: str) -> Record | None:
        record_id, user = rows.split_id(memory_id)
        try:
            record = self._store.scope(user=user).inspect().get(record_id)
        except (NotFound, ScopeError):
            return None
        return record if _is_ours(record) else None

    def _in_force(self, memory_id: str) -> Record:
        record = self._record(memory_id)
        if record is None or not record.holds:
            raise ValueError(f"Memory with id {memory_id} not found. Take an id from get_all.")
        return record


class AsyncMemory(Threaded[Memory], of=Memory):
    """`Memory` for async code."""

    def __init__(self, store: Store | None = None) -> None:
        super().__init__(Memory(store))

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        _warn_of_unused(config_dict)
        return cls()


def _inferred(
    memory: handles.Memory, messages: list[Row], metadata: Row, is_note: bool
) -> list[Record]:
    session = f"mem0-{uuid4()}"
    memory.session(session).append(messages)
    report = memory.consolidate()
    written = [
        record
        for record in (*report.promoted, *report.proposed)
        if any(source.session_id == session for source in record.sources)
    ]
    if is_note and not (written or report.repeated or report.withdrawn):
        # Callers pass notes such as "Likes cricket", which no one would say in a conversation.
        return [memory.propose(messages[0]["content"], metadata=metadata).record]
    if not metadata:
        return written
    return [
        memory.edit(r.id, metadata=r.metadata | metadata, reason=rows.TAGGED).record
        for r in written
    ]


def _is_note(messages: object) -> bool:
    """Whether this is one short line that asks nothing and that Keepwell did not inject."""
    text = messages.strip() if isinstance(messages, str) else ""
    return bool(_NOTE.fullmatch(text)) and without_injected(text) == text


def _kept(memory: handles.Memory, message: Row, metadata: Row) -> Record:
    write = memory.remember if message.get("role") == "user" else memory.propose
    speaker = {"role": message.get("role"), "actor_id": message.get("name")}
    return write(
        without_injected(text_of(message.get("content"))), metadata=metadata | speaker
    ).record


def _rows_in(memory: handles.Memory, passes: Test) -> Iterator[Row]:
    return filter(passes, map(rows.row, filter(_is_ours, memory.records())))


def _is_ours(record: Record) -> bool:
    """Mem0 has no records that users share, nor any that last for one conversation."""
    return "user" in record.scope and "session" not in record.scope


def _squeezed(score: float) -> float:
    return (1 + math.tanh(score / 2)) / 2


def _warn_of_unused(settings: Mapping[str, Any]) -> None:
    if settings:
        _log.warning("Keepwell does not use these Mem0 settings: %s.", ", ".join(settings))
