"""The call that checks an action against standing decisions."""

from collections.abc import Mapping
from typing import Any

from keepwell.domain.arguments import positive_argument
from keepwell.domain.hit import Layer
from keepwell.domain.precedent import Precedent
from keepwell.domain.text import storable
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.precedents.actions import read_action
from keepwell.precedents.find import find_precedents
from keepwell.recall.search import Query, Search

_QUERY_CHARS = 500


class PrecedentCalls(ScopedHandle):
    @operation("precedents")
    def precedents(
        self, action: str | Mapping[str, Any], *, session: str | None = None, limit: int = 10
    ) -> list[Precedent]:
        """The decisions and rules that bear on something about to be done, conflicts first.

        Args:
            action: A sentence, a shell command, or `{"tool_name": ..., "tool_input": {...}}`.
            session: A conversation, so that what was decided for it alone counts too.
            limit: How many at most.
        """
        limit = positive_argument("limit", limit)
        read = read_action(action)
        text = storable(read.text[:_QUERY_CHARS])
        query = Query(
            text=text, limit=limit, layers=[Layer.SEMANTIC], unasked=True, with_updates=False
        )
        handle = self if session is None else self._with_labels(session=session)
        search = Search(self._resources.indexes, handle._access)
        search.prepare(text)
        with handle._begin() as tx:
            related = search.within(tx, query).hits
            return find_precedents(tx, read, related, session, limit)
