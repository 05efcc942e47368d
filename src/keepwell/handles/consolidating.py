"""The calls that turn conversations into records, and read the links between those."""

from collections.abc import Iterable, Sequence

from keepwell.consolidation import summaries
from keepwell.consolidation.extractor import Extractor
from keepwell.consolidation.run import Consolidation
from keepwell.db import links, records, sessions
from keepwell.db.transaction import Transaction
from keepwell.domain.arguments import text_argument
from keepwell.domain.consolidation import (
    ConsolidationReport,
    Link,
    RecheckReport,
    SentToReview,
    Summary,
)
from keepwell.domain.errors import InvalidInput, NotFound
from keepwell.domain.turn import Turn
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.judge import recheck
from keepwell.judge.judge import Judge
from keepwell.judge.run import JudgeRun


class ConsolidatingCalls(ScopedHandle):
    @operation("consolidate", writes=True, resumes=True, withheld=("extractor",))
    def consolidate(self, extractor: Extractor | Judge | None = None) -> ConsolidationReport:
        """Keep what is worth keeping from the turns that are new, as one run that can be undone.

        It covers the sessions that this handle sees: through `inspect()`, the narrower ones too.
        If `extractor` raises `Unavailable`, so does this, and its turns wait for the next call.

        Args:
            extractor: What reads the turns in place of the built-in extractor, or a `Judge`,
                which reads them after it.
        """
        encoder = self._resources.encoder
        if isinstance(extractor, Judge):
            report = Consolidation(self._begin, encoder, None).run()
            return JudgeRun(self._begin, encoder, extractor, report).run()
        if extractor is not None and not callable(getattr(extractor, "extract", None)):
            raise InvalidInput("An extractor needs a method extract(turns). See Extractor.")
        return Consolidation(self._begin, encoder, extractor).run()

    @operation("recheck", withheld=("judge",))
    def recheck(self, judge: Judge | None = None) -> RecheckReport:
        """List the extracted records that would not be kept today. It changes nothing.

        What a person approved, edited, confirmed, pinned or gave to `remember` is left out.

        Args:
            judge: Also reads the turns that the built-in extractor would not keep.
        """
        if judge is not None and not isinstance(judge, Judge):
            raise InvalidInput(f"judge must be a Judge, not {type(judge).__name__}.")
        return recheck.find_doubtful(self._begin, self._resources.encoder, judge)

    @operation("send_to_review", writes=True)
    def send_to_review(self, ids: Sequence[str]) -> SentToReview:
        """Take extracted records out of force until they are approved, as one run.

        Args:
            ids: Those of the records, as from `recheck`. One that a person has handled is skipped.
        """
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise InvalidInput("ids must be a list of record ids.")
        return recheck.send_to_review(self._begin, [text_argument("An id", id) for id in ids])

    @operation("links")
    def links(self, id: str) -> list[Link]:
        """The links from and to a record, as far as this handle sees their other ends.

        Args:
            id: The record's id, or a unique start of it.
        """
        with self._begin() as tx:
            return links.of_record(tx, records.get(tx, id).id)

    @operation("summaries")
    def summaries(self, session: str) -> list[Summary]:
        """The summaries that a harness put in a session, oldest first, and which are stale.

        Args:
            session: The conversation's id.
        """
        with self._begin() as tx:
            return summaries.given(tx, _lasting_turns(tx, session))

    @operation("summarize")
    def summarize(self, session: str) -> Summary:
        """What a session set out to do and what it has settled, as far as it is consolidated.

        Args:
            session: The conversation's id.
        """
        with self._begin() as tx:
            turns = _lasting_turns(tx, session)
        if not turns:
            raise NotFound(f"This scope has no lasting session {session!r}. Check the id.")
        with self._with_labels(session=session)._begin() as tx:
            return summaries.made(tx, session, turns)


def _lasting_turns(tx: Transaction, session: str) -> list[Turn]:
    session = text_argument("The session id", session)
    return [] if sessions.is_temporary(tx, session) else sessions.turns(tx, session)
