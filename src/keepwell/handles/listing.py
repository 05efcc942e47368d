"""The calls that fetch and list what is stored, without ranking it."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from keepwell.db import overview, records
from keepwell.domain.arguments import choice_argument, positive_argument, text_argument
from keepwell.domain.filters import Filter
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.overview import Profile, SessionInfo
from keepwell.domain.record import Record, Revision
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.recall.profile import profile

_PAGE_SIZE = 500


class ListingCalls(ScopedHandle):
    @operation("get")
    def get(self, id: str) -> Record:
        """One record, in whatever state. Raises `NotFound` if this handle cannot see it.

        Args:
            id: The record's id, or a unique start of it.
        """
        with self._begin() as tx:
            return records.get(tx, id)

    @operation("history")
    def history(self, id: str) -> list[Revision]:
        """A record's revisions, oldest first.

        Args:
            id: The record's id, or a unique start of it.
        """
        with self._begin() as tx:
            return records.history(tx, records.get(tx, id).id)

    @operation("records")
    def records(
        self,
        *,
        stage: str | Iterable[str] | None = Stage.DURABLE,
        status: str | Iterable[str] | None = HOLDING,
        kinds: str | Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        session: str | None = None,
        after: tuple[datetime, str] | None = None,
    ) -> Iterator[Record]:
        """Records, oldest first. By default, those in force.

        Args:
            stage: Only records at these stages. None matches any; `proposed` is the review queue.
            status: Only records with these statuses. None matches any.
            kinds: Only records of these kinds.
            metadata: Only records whose metadata has each of these keys, with the same value.
            since: Only records whose `valid_from` is this time or later. No zone means UTC.
            until: Only records whose `valid_from` is before this time.
            session: Only records that cite the conversation with this id.
            after: A record's `created_at` and `id`. The list starts with the one that follows.
        """
        stages = [choice_argument("stage", one, Stage) for one in _listed(stage, Stage)]
        statuses = [choice_argument("status", one, Status) for one in _listed(status, Status)]
        matching = Filter.checked(kinds=kinds, metadata=metadata, since=since, until=until)
        session = None if session is None else text_argument("session", session)

        def page_after(last: tuple[datetime, str] | None) -> list[Record]:
            with self._begin() as tx:
                return overview.records_after(
                    tx,
                    last,
                    stages=stages,
                    statuses=statuses,
                    matching=matching,
                    session=session,
                    size=_PAGE_SIZE,
                )

        def every_page(page: list[Record]) -> Iterator[Record]:
            yield from page
            while len(page) == _PAGE_SIZE:
                page = page_after((page[-1].created_at, page[-1].id))
                yield from page

        # The first page is read now, so that a missing right raises here and not at first use.
        return every_page(page_after(after))

    @operation("sessions")
    def sessions(
        self,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        limit: int | None = None,
    ) -> list[SessionInfo]:
        """The user's conversations, the latest first. Temporary ones are left out.

        Args:
            since: Only those that went on until this time or later. No zone means UTC.
            until: Only those that started before this time.
            limit: How many at most. By default, all.
        """
        period = Filter.checked(since=since, until=until)
        limit = None if limit is None else positive_argument("limit", limit)
        with self._begin() as tx:
            return overview.sessions(tx, period, limit)

    @operation("profile")
    def profile(self, *, per_kind: int = 20) -> Profile:
        """What is known about the user: their own records in force, by kind, with sources.

        Args:
            per_kind: How many records of each kind at most. The latest are kept.
        """
        per_kind = positive_argument("per_kind", per_kind)
        with self._begin() as tx:
            return profile(tx, per_kind)


def _listed(given: object, everything: Iterable[str]) -> Iterable[object]:
    if given is None:
        return everything
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
