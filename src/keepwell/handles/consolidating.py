"""The calls that turn conversations into records, and read the links between those."""

from keepwell.consolidation import summaries
from keepwell.consolidation.extractor import Extractor
from keepwell.consolidation.run import Consolidation
from keepwell.db import links, records, sessions
from keepwell.db.transaction import Transaction
from keepwell.domain.arguments import text_argument
from keepwell.domain.consolidation import ConsolidationReport, Link, Summary
from keepwell.domain.errors import InvalidInput, NotFound
from keepwell.domain.turn import Turn
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation


class ConsolidatingCalls(ScopedHandle):
    @operation("consolidate", writes=True, resumes=True, withheld=("extractor",))
    def consolidate(self, extractor: Extractor | None = None) -> ConsolidationReport:
        """Keep what is worth keeping from the turns that are new, as one run that can be undone.

        It covers the sessions that this handle sees: through `inspect()`, the narrower ones too.
        If `extractor` raises `Unavailable`, so does this, and its turns wait for the next call.
        """
        if extractor is not None and not callable(getattr(extractor, "extract", None)):
            raise InvalidInput("An extractor needs a method extract(turns). See Extractor.")
        return Consolidation(self._begin, self._resources.encoder, extractor).run()

    @operation("links")
    def links(self, id: str) -> list[Link]:
        """The links from and to a record, as far as this handle sees their other ends."""
        with self._begin() as tx:
            return links.of_record(tx, records.get(tx, id).id)

    @operation("summaries")
    def summaries(self, session: str) -> list[Summary]:
        """The summaries that a harness put in a session, oldest first, and which are stale."""
        with self._begin() as tx:
            return summaries.given(tx, _lasting_turns(tx, session))

    @operation("summarize")
    def summarize(self, session: str) -> Summary:
        """What a session set out to do and what it has settled, as far as it is consolidated."""
        with self._begin() as tx:
            turns = _lasting_turns(tx, session)
        if not turns:
            raise NotFound(f"This scope has no lasting session {session!r}. Check the id.")
        with self._with_labels(session=session)._begin() as tx:
            return summaries.made(tx, session, turns)


def _lasting_turns(tx: Transaction, session: str) -> list[Turn]:
    session = text_argument("The session id", session)
    return [] if sessions.is_temporary(tx, session) else sessions.turns(tx, session)
