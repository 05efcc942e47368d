"""The calls that find memory for a query."""

import time
from collections.abc import Iterable
from datetime import datetime

from keepwell.db import blocks, records, shadows, traces
from keepwell.domain.arguments import choice_argument, positive_argument, text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.hit import Context, Hit, Layer
from keepwell.domain.moments import moment
from keepwell.domain.trace import Trace
from keepwell.handles.base import ScopedHandle
from keepwell.monitoring.calls import timed_recall
from keepwell.recall.context import build_context
from keepwell.recall.search import Query, search
from keepwell.recall.tracing import Recalled

MAX_QUERY_CHARS = 1_000_000
_CONTEXT_HITS = 20
_MOST_TRACES = 10_000


class RecallingCalls(ScopedHandle):
    @timed_recall
    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        layers: Iterable[str] = (Layer.SEMANTIC, Layer.EPISODIC),
        as_of: datetime | str | None = None,
        trace: bool = True,
    ) -> list[Hit]:
        """The best `limit` records and turns. With `as_of`, those that held at that time."""
        started = time.monotonic()
        text = text_argument("The query", query, limit=MAX_QUERY_CHARS)
        wanted = Query(
            text=text,
            limit=positive_argument("limit", limit),
            layers=_ranked_layers(layers),
            as_of=None if as_of is None else moment("as_of", as_of),
            vector=self._resources.encoder.encode_query(text),
        )
        with self._begin() as tx:
            hits = search(tx, self._resources.indexes, wanted)
        if trace:
            self._resources.traces.add(
                Recalled(
                    access=self._access,
                    started=started,
                    call="recall",
                    query=text,
                    scopes=tx.visible,
                    hits=tuple(hits),
                    left_out=[],
                    notices=[],
                )
            )
        return hits

    @timed_recall
    def context(
        self,
        query: str | None = None,
        *,
        budget: int = 2000,
        session: str | None = None,
        trace: bool = True,
    ) -> Context:
        """Text for a model's prompt: pins, standing instructions, and what bears on `query`.

        With `session`, records confined to that conversation are included.
        Raises `InvalidInput` if the pins alone are over `budget` tokens.
        """
        started = time.monotonic()
        budget = positive_argument("budget", budget)
        handle = self if session is None else self._with_labels(session=session)
        wanted = None
        if query is not None and (not isinstance(query, str) or query.strip()):
            text = text_argument("The query", query, limit=MAX_QUERY_CHARS)
            vector = self._resources.encoder.encode_query(text)
            wanted = Query(text=text, vector=vector, limit=_CONTEXT_HITS, unasked=True)
        with handle._begin() as tx:
            standing = shadows.unshadowed(tx, records.standing(tx), None)
            working = blocks.visible(tx)
            hits = search(tx, self._resources.indexes, wanted) if wanted else []
        built = build_context(standing, working, hits, budget, self._resources.count_tokens)
        if wanted and trace:
            self._resources.traces.add(
                Recalled(
                    access=handle._access,
                    started=started,
                    call="context",
                    query=text,
                    scopes=tx.visible,
                    hits=tuple(built.hits),
                    left_out=tuple(built.left_out),
                    notices=[],
                )
            )
        return built

    def traces(self, record: str | None = None, *, limit: int = 20) -> list[Trace]:
        """The latest recalls, newest first; with `record`, those that showed it or left it out."""
        record = None if record is None else text_argument("record", record).lower()
        limit = min(positive_argument("limit", limit), _MOST_TRACES)
        self._resources.traces.flush()
        with self._begin() as tx:
            return traces.latest(tx, record, limit)


def _ranked_layers(layers: Iterable[str]) -> set[Layer]:
    names = layers if isinstance(layers, Iterable) and not isinstance(layers, str) else [layers]
    chosen = {choice_argument("A layer", name, Layer) for name in names}
    if not chosen or Layer.WORKING in chosen:
        raise InvalidInput("layers takes 'semantic', 'episodic' or both. The rest is in context().")
    return chosen
