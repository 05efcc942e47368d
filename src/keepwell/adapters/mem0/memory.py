"""Mem0's calls, on records."""

import logging
from collections.abc import Mapping
from datetime import date
from itertools import islice
from types import EllipsisType
from typing import Any, Self

from keepwell.adapters.mem0 import adding, finding, rows
from keepwell.adapters.mem0.config import judge_in
from keepwell.adapters.mem0.filters import Test, compiled, names_an_id, users_in
from keepwell.adapters.mem0.rows import LABELS, SERVICE_USER, SESSION_PREFIX, Row
from keepwell.aio.threads import Threaded
from keepwell.connecting import connect
from keepwell.domain.errors import AccessDenied, NotFound, ScopeError
from keepwell.domain.record import Record
from keepwell.domain.turn import Turn
from keepwell.store import Store

_NO_ID = "Name at least one of user_id, agent_id and run_id."
_log = logging.getLogger("keepwell.adapters")


class Memory:
    """Mem0's `Memory` on a Keepwell store.

    Args:
        store: By default, that of `keepwell.connect()`.
        config: Mem0's settings. Its `llm` becomes the judge of what `add` keeps.
    """

    def __init__(self, store: Store | None = None, config: Any = None) -> None:
        if not isinstance(store, Store | None):  # Mem0's own first argument is the config.
            store, config = None, store
        self._judge = judge_in(config)
        self._store = store or connect()
        self._owns_store = store is None

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        return cls(config=config_dict)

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
        labels = {LABELS[name]: id for name, id in _ids(user_id, agent_id, run_id).items()}
        memory = self._store.scope(**{"user": SERVICE_USER, **labels})
        metadata = dict(metadata or {})
        if expiration_date is not None:
            metadata["expiration_date"] = rows.expiration(expiration_date)
        given = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        listed = [given] if isinstance(given, Mapping) else given
        if infer:
            is_note = adding.is_note(messages)
            written = adding.inferred(memory, listed, metadata, self._judge, is_note=is_note)
        else:
            spoken = [message for message in listed if message.get("role") != "system"]
            written = [adding.as_given(memory, message, metadata) for message in spoken]
        return rows.added(list(filter(rows.is_ours, written)))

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
        """The best records, and statements that gave none. A `score` is between 0 and 1."""
        users, passes = self._selection(filters, show_expired, top_level)
        found: list[Row] = [
            row | ({"score_details": hit.why} if explain else {})
            for user in users
            for row, hit in finding.ranked(self._store, user, query, passes, top_k)
            if row["score"] >= threshold
        ]
        return {"results": sorted(found, key=lambda row: -row["score"])[:top_k]}

    def get_all(
        self,
        *,
        filters: Row | None = None,
        top_k: int = 20,
        show_expired: bool = False,
        **top_level: object,
    ) -> Row:
        users, passes = self._selection(filters, show_expired, top_level)
        found = (row for user in users for row in finding.listed(self._store, user) if passes(row))
        return {"results": list(islice(found, top_k))}

    def get(self, memory_id: str) -> Row | None:
        if record := self._record(memory_id):
            return rows.row(record) if record.holds else None
        turn = self._turn(memory_id)
        return finding.turn_row(self._store, turn) if turn else None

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
        """Revoke a record, whose history stays until the user is erased, or delete a turn."""
        if turn := self._turn(memory_id):
            memory = self._store.scope(**turn.scope)
            if next(memory.records(session=turn.session_id), None):
                raise ValueError(
                    f"{memory_id} is a turn of a conversation that other memories rest on."
                    " Delete those first, or use delete_all."
                )
            memory.session(turn.session_id).delete()
        else:
            record = self._in_force(memory_id)
            self._store.scope(**record.scope).revoke(record.id, reason="deleted through Mem0")
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> Row:
        """Delete the conversations that were added with these ids, and revoke every other record.

        Without `user_id` it covers every user, and so requires a key that may list them.
        """
        ids = _ids(user_id, agent_id, run_id)
        if "*" in ids.values():
            raise ValueError("delete_all takes no wildcard. Name the id, or leave it out.")
        for user in [ids["user_id"]] if "user_id" in ids else self._everyone():
            memory = self._store.scope(user=user).inspect()
            for one in memory.sessions():
                if (
                    one.id.startswith(SESSION_PREFIX)
                    and ids.items() <= rows.ids_in(one.scope).items()
                ):
                    self._store.scope(**one.scope).session(one.id).delete()
            if left := [
                row for row in finding.listed(self._store, user) if ids.items() <= row.items()
            ]:
                with memory.run("delete all"):
                    for row in left:
                        memory.revoke(rows.split_id(row["id"])[0], reason="deleted through Mem0")
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[Row]:
        if record := self._record(memory_id):
            return rows.history_rows(record, self._store.scope(**record.scope).history(record.id))
        return []

    def close(self) -> None:
        """Close the store, if this object opened it."""
        if self._owns_store:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _selection(
        self, filters: Row | None, show_expired: bool, top_level: Mapping[str, object]
    ) -> tuple[list[str], Test]:
        """The users whose rows `filters` can match, and the test of each row."""
        if top_level:
            raise ValueError(f"{min(top_level)} is not an argument here. Ids go in filters.")
        test = compiled(filters or {})
        if not filters or not names_an_id(filters):
            raise ValueError(_NO_ID)

        def passes(row: Mapping[str, Any]) -> bool:
            is_shown = show_expired or not rows.has_expired(row)
            return is_shown and test({**(row["metadata"] or {}), **row})

        if (users := users_in(filters)) is not None:
            return sorted(users), passes
        try:
            return self._everyone(), passes
        except AccessDenied:
            if filters.keys() & {"user_id", "OR"}:
                raise
            _log.warning("This key cannot list users, so only memories with no user_id are found.")
            return [SERVICE_USER], passes

    def _everyone(self) -> list[str]:
        if bound := self._store.whoami().user:
            return [bound]
        try:
            return self._store.users()
        except AccessDenied as error:
            raise AccessDenied(
                "This call spans users, and this key may not list them. Name a user_id"
                f" ({SERVICE_USER!r} for what was added without one), or use an admin key."
            ) from error

    def _turn(self, memory_id: str) -> Turn | None:
        turn_id, user = rows.split_id(memory_id)
        return finding.statement(self._store, user, turn_id) if user.strip() and turn_id else None

    def _record(self, memory_id: str) -> Record | None:
        record_id, user = rows.split_id(memory_id)
        try:
            record = self._store.scope(user=user).inspect().get(record_id)
        except (NotFound, ScopeError):
            return None
        return record if rows.is_ours(record) else None

    def _in_force(self, memory_id: str) -> Record:
        record = self._record(memory_id)
        if record is None or not record.holds:
            raise ValueError(f"Memory with id {memory_id} not found. Take an id from get_all.")
        return record


class AsyncMemory(Threaded[Memory], of=Memory):
    """`Memory` for async code."""

    def __init__(self, store: Store | None = None, config: Any = None) -> None:
        super().__init__(Memory(store, config))

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        return cls(config=config_dict)


def _ids(*given: object) -> dict[str, str]:
    """The user, agent and run, by Mem0's names."""
    ids = {name: id for name, id in zip(LABELS, given, strict=True) if id is not None}
    if not ids:
        raise ValueError(_NO_ID)
    if not all(isinstance(id, str | int) and str(id).strip() for id in ids.values()):
        raise ValueError("Each id must be one piece of text, and not blank.")
    return {name: str(id) for name, id in ids.items()}
