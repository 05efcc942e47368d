"""The calls that write and read single records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, TypedDict, Unpack

from keepwell.db import records, runs
from keepwell.domain.arguments import choice_argument
from keepwell.domain.errors import PolicyError
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.record import CreatedFrom, Origin, Receipt, Record, Revision, Source
from keepwell.domain.scope import Within, narrowed_to
from keepwell.handles.base import ScopedHandle
from keepwell.inference.passages import embed_statement
from keepwell.monitoring.calls import counted_write
from keepwell.secrets import mask
from keepwell.writing import source_files
from keepwell.writing.claim import Claim, checked_claim
from keepwell.writing.pipeline import write

_PAGE_SIZE = 500


class WriteOptions(TypedDict, total=False):
    """The keyword arguments of `remember` and `propose`. `docs/concepts.md` explains each."""

    kind: str
    key: str | None
    pinned: bool
    ttl: timedelta | None
    confidence: float | None
    sources: Iterable[Source | Mapping[str, Any]] | None
    supersedes: str | Iterable[str] | None
    valid_from: datetime | str | None
    metadata: Mapping[str, Any] | None


class WritingCalls(ScopedHandle):
    @counted_write
    def remember(
        self, text: str, *, within: Within = None, **options: Unpack[WriteOptions]
    ) -> Receipt:
        """Keep a person's word. It lands on this scope, or on the labels that `within` names.

        Raises `PolicyError` if the policy refuses it.
        """
        scope = narrowed_to(self._access.scope, within)
        origin, way_in = Origin.USER_STATED, CreatedFrom.USER_INPUT
        return self._write(checked_claim(text, scope, origin, way_in, **options))

    @counted_write
    def propose(
        self, text: str, *, within: Within = None, **options: Unpack[WriteOptions]
    ) -> Receipt:
        """Offer a model's claim, which the policy may keep waiting. Hand a model this call."""
        scope = narrowed_to(self._access.scope, within)
        origin, way_in = Origin.MODEL_INFERRED, CreatedFrom.EXTRACTION
        return self._write(checked_claim(text, scope, origin, way_in, **options))

    @counted_write
    def import_memory(self, text: str, **options: Unpack[WriteOptions]) -> Receipt:
        """Keep a memory from another product. It cites a source, and ranks below a person's."""
        origin, way_in = Origin.IMPORTED, CreatedFrom.IMPORT
        return self._write(checked_claim(text, self._access.scope, origin, way_in, **options))

    def get(self, id: str) -> Record:
        """One record, in whatever state. Raises `NotFound` if this handle cannot see it."""
        with self._begin() as tx:
            return records.get(tx, id)

    def records(
        self,
        *,
        stage: str | Iterable[str] | None = Stage.DURABLE,
        status: str | Iterable[str] | None = HOLDING,
        after: tuple[datetime, str] | None = None,
    ) -> Iterator[Record]:
        """Records, oldest first; by default those in force. None matches any stage or status.

        `after` takes a record's `created_at` and `id`, and starts with the one that follows it.
        """
        stages = [choice_argument("stage", one, Stage) for one in _listed(stage, Stage)]
        statuses = [choice_argument("status", one, Status) for one in _listed(status, Status)]

        def page_after(last: tuple[datetime, str] | None) -> list[Record]:
            with self._begin() as tx:
                return records.page(tx, stages, statuses, last, _PAGE_SIZE)

        def every_page(page: list[Record]) -> Iterator[Record]:
            while page:
                yield from page
                page = (
                    page_after((page[-1].created_at, page[-1].id))
                    if len(page) == _PAGE_SIZE
                    else []
                )

        # The first page is read now, so that a missing right raises here and not at first use.
        return every_page(page_after(after))

    def history(self, id: str) -> list[Revision]:
        """A record's revisions, oldest first."""
        with self._begin() as tx:
            return records.history(tx, records.get(tx, id).id)

    def _write(self, claim: Claim) -> Receipt:
        if self._resources.reads_source_files:
            claim = replace(claim, sources=tuple(map(source_files.versioned, claim.sources)))
        embedding = embed_statement(self._resources.encoder, mask(claim.text))
        try:
            with self._with_access(look_down=False)._begin() as tx:
                return write(tx, claim, embedding)
        except PolicyError as refusal:
            with self._begin() as tx:
                if tx.policy.receipts.refusal_days:
                    runs.add_refusal(tx, str(refusal))
            raise


def _listed(given: object, everything: Iterable[str]) -> Iterable[object]:
    if given is None:
        return everything
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
