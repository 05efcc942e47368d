"""Google ADK's `BaseMemoryService`, for where Vertex AI Memory Bank would plug in."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from keepwell import aio
from keepwell.adapters.shared import metadata_of, needs_extra, warn_unless_in_force
from keepwell.domain import marker
from keepwell.domain.errors import InvalidInput, ScopeError
from keepwell.domain.hit import Hit
from keepwell.domain.lifecycle import Status
from keepwell.store import Store

with needs_extra("adk"):
    from google.adk.events import Event
    from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
    from google.adk.memory.memory_entry import MemoryEntry
    from google.adk.sessions import Session
    from google.genai import types

_UNNAMED_SESSION = "adk-events"


class KeepwellMemoryService(BaseMemoryService):
    """Memory for each of an app's users. `labels`, such as a project, are added to every scope.

    The app's name is the `client` label, which promotion keeps, so apps never share memory.
    """

    def __init__(self, store: Store | aio.Store, *, budget: int = 2000, **labels: str) -> None:
        if labels.keys() & {"user", "client"}:
            raise ScopeError("ADK names the user and the client in each call. Leave them out.")
        self._store = aio.Store(store)
        self._budget = budget
        self._labels = labels

    async def add_session_to_memory(self, session: Session) -> None:
        """Store a session's new turns and consolidate them. Adding it again costs little."""
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        memory = self._memory(app_name, user_id)
        messages = [
            {**_as_message(event), "metadata": custom_metadata or {}}
            for event in events
            if not event.partial and _text_of(event.content)
        ]
        if messages:
            await memory.session(session_id or _UNNAMED_SESSION).append(messages)
            await memory.consolidate()

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Write each entry: as the user's word if its author is `user`, else as a proposal."""
        memory = self._memory(app_name, user_id)
        for entry in memories:
            metadata = {**(custom_metadata or {}), **entry.custom_metadata}
            write = memory.remember if entry.author == "user" else memory.propose
            kind = metadata.get("kind", "fact")
            warn_unless_in_force(await write(_text_of(entry.content), kind=kind, metadata=metadata))

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        """What bears on `query`, after one entry for any pins, blocks and standing instructions."""
        memory = self._memory(app_name, user_id)
        # Not `recall`: ADK puts the result before the model unasked, so only what is relevant.
        hits = (await memory.context(query, budget=self._budget)).hits
        standing = (await memory.context(budget=self._budget)).text
        first = [MemoryEntry(content=_content(standing))] if standing else []
        return SearchMemoryResponse(memories=[*first, *map(_as_entry, hits)])

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        """Revoke a record. A turn's entry has no id: delete its session instead."""
        if memory_id is None:
            raise InvalidInput("Give the memory_id of an entry that search_memory returned.")
        await self._memory(app_name, user_id).revoke(memory_id, reason="deleted through ADK")

    def _memory(self, app_name: str, user_id: str) -> aio.Memory:
        return self._store.scope(user=user_id, client=app_name, **self._labels)


def _as_message(event: Event) -> dict[str, Any]:
    # By the author, since ADK also gives the role `user` to content that no person wrote.
    is_user = event.author == "user"
    return {
        "role": "user" if is_user else "assistant",
        "agent": None if is_user else event.author,
        "id": event.id,
        "content": _text_of(event.content),
        "timestamp": datetime.fromtimestamp(event.timestamp, UTC),
    }


def _as_entry(hit: Hit) -> MemoryEntry:
    record = hit.record
    flag = f"({record.status}) " if record and record.status is not Status.ACTIVE else ""
    at = record.valid_from if record else hit.sources[0].said_at
    return MemoryEntry(
        # ADK puts the text between tags of its own, which it must not be able to close.
        content=_content(flag + marker.inert(hit.text).replace("</", "&lt;/")),
        id=record.id if record else None,
        author=str(record.origin if record else hit.role),
        timestamp=at.isoformat() if at else None,
        custom_metadata=metadata_of(hit),
    )


def _text_of(content: types.Content | None) -> str:
    parts = content.parts if content and content.parts else []
    text = "\n".join(part.text for part in parts if part.text and not part.thought)
    return marker.without_injected(text).strip()


def _content(text: str) -> types.Content:
    return types.Content(parts=[types.Part(text=text)])
