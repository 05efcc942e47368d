"""The calls that find memory, and tell what was done."""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from keepwell.db import traces
from keepwell.domain.arguments import choice_argument, positive_argument, text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.filters import Filter
from keepwell.domain.hit import Context, Hit, Layer
from keepwell.domain.journal import JournalEntry
from keepwell.domain.timestamps import timestamp_argument, zone_argument
from keepwell.domain.trace import Trace
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.journal import entries
from keepwell.journal.answers import answers
from keepwell.monitoring.calls import timed_recall
from keepwell.recall.assembly import assemble
from keepwell.recall.query import Found, Query
from keepwell.recall.reindex import reindex
from keepwell.recall.search import Search
from keepwell.recall.tracing import Recalled
from keepwell.recall.work import journal_query, with_entries

MAX_QUERY_CHARS = 1_000_000
_PATH_CHARS = 4096
_MOST_TRACES = 10_000


class RecallingCalls(ScopedHandle):
    @operation("recall")
    @timed_recall
    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        layers: Iterable[str] = (Layer.SEMANTIC, Layer.EPISODIC),
        as_of: datetime | str | None = None,
        kinds: str | Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        timezone: str | None = None,
        trace: bool = True,
    ) -> list[Hit]:
        """The best records and turns for a query. One about work also gets journal entries.

        Filters apply before the limit.

        Args:
            query: A question, or some words.
            limit: How many at most.
            layers: `semantic` for records, `episodic` for turns, or both.
            as_of: Give what held at this time. Revoked records never show.
            kinds: Only records of these kinds. A turn has no kind, so none is given.
            metadata: Only records whose metadata has each of these keys, with the same value.
            since: Only what became valid, or was said, at this time or later. No zone means UTC.
            until: Only what became valid, or was said, before this time.
            timezone: Where "yesterday" is meant, such as "Europe/Paris" or "+01:00". By default,
                this machine's zone. A request that names none gets the server's.
            trace: Without it, this leaves no trace and does not count as a use of what it finds.
        """
        started = time.monotonic()
        wanted = Query(
            text=text_argument("The query", query, limit=MAX_QUERY_CHARS),
            limit=positive_argument("limit", limit),
            layers=_ranked_layers(layers),
            as_of=None if as_of is None else timestamp_argument("as_of", as_of),
            filter=Filter.checked(kinds=kinds, metadata=metadata, since=since, until=until),
            zone=zone_argument(timezone),
        )
        search = Search(self._resources.indexes, self._access)
        found = search.on_cached(self._resources.database, wanted)
        if found is None:
            search.prepare(wanted.text)
            with self._begin() as tx:
                found = search.within(tx, wanted)
        if asked := journal_query(wanted):
            with self._begin() as tx:
                found.hits = with_entries(answers(tx, asked), found.hits, wanted.limit)
        if trace:
            self._trace("recall", wanted.text, found, started)
        return list(found.hits)

    @operation("context")
    @timed_recall
    def context(
        self,
        query: str | None = None,
        *,
        budget: int = 2000,
        session: str | None = None,
        handoff: bool | None = None,
        kinds: str | Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        timezone: str | None = None,
        trace: bool = True,
    ) -> Context:
        """Text for a model's prompt: pins, standing instructions, and what bears on `query`.

        Raises `InvalidInput` if the pins alone are over the budget. Filters narrow only what is
        recalled for `query`: pins and standing instructions apply whatever is asked.

        Args:
            query: The prompt to find memory for.
            budget: How many tokens at most.
            session: The current conversation. Records confined to it are included.
            handoff: Whether to tell of the latest work in the project, or of what `session` has
                done so far. By default, if there is no query or `session` has had no reply yet.
            kinds: Only records of these kinds. A turn has no kind, so none is given.
            metadata: Only records whose metadata has each of these keys, with the same value.
            since: Only what became valid, or was said, at this time or later. No zone means UTC.
            until: Only what became valid, or was said, before this time.
            timezone: Where "yesterday" is meant, such as "Europe/Paris" or "+01:00". By default,
                this machine's zone. A request that names none gets the server's.
            trace: Whether to leave a trace, and count this as a use of what it finds.
        """
        started = time.monotonic()
        budget, zone = positive_argument("budget", budget), zone_argument(timezone)
        only = Filter.checked(kinds=kinds, metadata=metadata, since=since, until=until)
        handle = self if session is None else self._with_labels(session=session)
        search, text = Search(self._resources.indexes, handle._access), None
        if query is not None and (not isinstance(query, str) or query.strip()):
            text = text_argument("The query", query, limit=MAX_QUERY_CHARS)
            search.prepare(text)
        count = self._resources.count_tokens
        with handle._begin() as tx:
            built, found = assemble(
                tx,
                search,
                text,
                budget=budget,
                count_tokens=count,
                with_handoff=handoff,
                filter=only,
                zone=zone,
            )
        if trace and text:
            handle._trace("context", text, found, started)
        return built

    @operation("journal")
    def journal(
        self,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        path: str | None = None,
        session: str | None = None,
        limit: int = 20,
    ) -> list[JournalEntry]:
        """What was asked, changed, fixed and left open in each conversation, the latest first.

        Args:
            since: Leave out what happened before this time. One without a zone is in UTC.
            until: Leave out what happened at this time or later.
            path: Only conversations that changed this file, or one in this folder. The end of
                a path is enough.
            session: Only the conversation with this id.
            limit: How many entries at most.
        """
        start = None if since is None else timestamp_argument("since", since)
        end = None if until is None else timestamp_argument("until", until)
        path = None if path is None else text_argument("path", path, limit=_PATH_CHARS)
        session = None if session is None else text_argument("session", session)
        limit = positive_argument("limit", limit)
        with self._begin() as tx:
            return entries.find(tx, since=start, until=end, path=path, session=session, limit=limit)

    @operation("traces")
    def traces(self, record: str | None = None, *, limit: int = 20) -> list[Trace]:
        """The latest recalls, newest first; with `record`, those that showed it or left it out.

        Args:
            record: Only recalls that showed the record with this id, or left it out.
            limit: How many at most.
        """
        record = None if record is None else text_argument("record", record).lower()
        limit = min(positive_argument("limit", limit), _MOST_TRACES)
        self._resources.traces.flush()
        with self._begin() as tx:
            return traces.latest(tx, record, limit)

    def reindex(self, *, on_progress: Callable[[int], None] = lambda rows: None) -> int:
        """Encode what this handle may edit and the store's encoder has not. Says how many rows.

        If it is interrupted, calling it again carries on.

        Args:
            on_progress: Is given a count of rows after each batch.
        """
        return reindex(self._begin, self._resources.encoder, on_progress)

    def _trace(self, call: str, query: str, found: Found, started: float) -> None:
        if found.hits and not any("user" in scope.labels for scope in found.scopes):
            # A trace needs a scope of its user's, so that erasure reaches it.
            with self._begin() as tx:
                tx.open_scope("read", tx.scope)
            with self._begin() as tx:
                found.scopes = tx.visible
        self._resources.traces.add(Recalled(self._access, call, query, found, started))


def _ranked_layers(layers: Iterable[str]) -> set[Layer]:
    names = layers if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    chosen = {choice_argument("A layer", name, Layer) for name in names}
    if not chosen or Layer.WORKING in chosen:
        raise InvalidInput("layers takes 'semantic', 'episodic' or both. The rest is in context().")
    return chosen
