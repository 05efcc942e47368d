"""The calls that write and read single records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from keepwell.db import records, runs
from keepwell.domain.arguments import choice_argument
from keepwell.domain.errors import PolicyError
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.record import CreatedFrom, Origin, Receipt, Record, Revision, Source
from keepwell.domain.scope import Within, narrowed_to
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.inference.passages import embed_statement
from keepwell.monitoring.calls import counted_write
from keepwell.secrets import mask
from keepwell.writing import source_files
from keepwell.writing.claim import Claim, checked_claim
from keepwell.writing.pipeline import write

_PAGE_SIZE = 500


class WritingCalls(ScopedHandle):
    @operation("remember", writes=True)
    @counted_write
    def remember(
        self,
        text: str,
        *,
        kind: str = "fact",
        key: str | None = None,
        pinned: bool = False,
        ttl: timedelta | None = None,
        confidence: float | None = None,
        sources: Iterable[Source | Mapping[str, Any]] | None = None,
        within: Within = None,
        supersedes: str | Iterable[str] | None = None,
        valid_from: datetime | str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Keep a person's word. Raises `PolicyError` if the policy refuses it.

        Args:
            text: One statement that makes sense alone.
            kind: One of the policy's kinds, such as `fact`, `decision` or `instruction`.
            key: Names a single-valued fact. A new value replaces the old.
            pinned: Puts the record in every context.
            ttl: How long until it expires. By default the policy decides.
            confidence: From 0 to 1. The default follows the origin.
            sources: What it rests on. By default, this call.
            within: The labels of this scope to keep, or `GLOBAL`. By default, all of them.
            supersedes: The ids of records that it replaces.
            valid_from: When it became true. At equal authority the later time wins.
            metadata: Any JSON object.
        """
        claim = checked_claim(
            text,
            narrowed_to(self._access.scope, within),
            Origin.USER_STATED,
            CreatedFrom.USER_INPUT,
            kind=kind,
            key=key,
            pinned=pinned,
            ttl=ttl,
            confidence=confidence,
            sources=sources,
            supersedes=supersedes,
            valid_from=valid_from,
            metadata=metadata,
        )
        return self._write(claim)

    @operation("propose", writes=True)
    @counted_write
    def propose(
        self,
        text: str,
        *,
        kind: str = "fact",
        key: str | None = None,
        pinned: bool = False,
        ttl: timedelta | None = None,
        confidence: float | None = None,
        sources: Iterable[Source | Mapping[str, Any]] | None = None,
        within: Within = None,
        supersedes: str | Iterable[str] | None = None,
        valid_from: datetime | str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Offer a model's claim, which the policy may keep waiting. Hand a model this call.

        The arguments are those of `remember`.
        """
        claim = checked_claim(
            text,
            narrowed_to(self._access.scope, within),
            Origin.MODEL_INFERRED,
            CreatedFrom.EXTRACTION,
            kind=kind,
            key=key,
            pinned=pinned,
            ttl=ttl,
            confidence=confidence,
            sources=sources,
            supersedes=supersedes,
            valid_from=valid_from,
            metadata=metadata,
        )
        return self._write(claim)

    @operation("import_memory", writes=True)
    @counted_write
    def import_memory(
        self,
        text: str,
        *,
        kind: str = "fact",
        key: str | None = None,
        pinned: bool = False,
        ttl: timedelta | None = None,
        confidence: float | None = None,
        sources: Iterable[Source | Mapping[str, Any]] | None = None,
        supersedes: str | Iterable[str] | None = None,
        valid_from: datetime | str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Keep a memory from another product. It cites a source, and ranks below a person's.

        The arguments are those of `remember`. It lands on this handle's whole scope.
        """
        claim = checked_claim(
            text,
            self._access.scope,
            Origin.IMPORTED,
            CreatedFrom.IMPORT,
            kind=kind,
            key=key,
            pinned=pinned,
            ttl=ttl,
            confidence=confidence,
            sources=sources,
            supersedes=supersedes,
            valid_from=valid_from,
            metadata=metadata,
        )
        return self._write(claim)

    @operation("get")
    def get(self, id: str) -> Record:
        """One record, in whatever state. Raises `NotFound` if this handle cannot see it."""
        with self._begin() as tx:
            return records.get(tx, id)

    @operation("records")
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

    @operation("history")
    def history(self, id: str) -> list[Revision]:
        """A record's revisions, oldest first."""
        with self._begin() as tx:
            return records.history(tx, records.get(tx, id).id)

    def _write(self, claim: Claim) -> Receipt:
        if self._resources.reads_source_files:
            claim = replace(claim, sources=tuple(map(source_files.versioned, claim.sources)))
        embedding = embed_statement(self._resources.encoder, mask(claim.text))
        try:
            with self._begin(look_down=False) as tx:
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
