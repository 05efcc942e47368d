"""The calls that write records."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from keepwell.domain.arguments import numbered
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import CreatedFrom, Origin, Receipt, Source
from keepwell.domain.scope import Within, narrowed_to
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.inference.passages import embed_statements
from keepwell.monitoring.calls import counted_write, counted_writes
from keepwell.secrets import mask
from keepwell.writing import source_files
from keepwell.writing.claim import Claim, checked_claim
from keepwell.writing.pipeline import write

MAX_BATCH = 500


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

    @operation("remember_many", writes=True)
    def remember_many(self, records: Iterable[str | Mapping[str, Any]]) -> list[Receipt]:
        """Keep up to 500 statements as a person's word, all or none. Gives a receipt for each.

        Args:
            records: Each is a text, or a mapping with `text` and other arguments of `remember`.
                They are written in order, so a later one can replace an earlier one.
        """
        if isinstance(records, str | Mapping) or not isinstance(records, Iterable):
            raise InvalidInput("remember_many takes a list. Put the one record in a list.")
        given = list(islice(records, MAX_BATCH + 1))
        if len(given) > MAX_BATCH:
            raise InvalidInput(f"remember_many takes {MAX_BATCH} records at most. Split the list.")
        with counted_writes() as outcomes:
            claims = []
            for number, one in enumerate(given, 1):
                with numbered("Record", number):
                    claims.append(self._stated(one))
            receipts = self._write_all(claims, lambda number: numbered("Record", number))
            outcomes += [receipt.outcome for receipt in receipts]
        return receipts

    def _stated(self, given: object) -> Claim:
        options: dict[str, Any] = dict(given) if isinstance(given, Mapping) else {"text": given}
        if unknown := options.keys() - _REMEMBER_ARGUMENTS:
            raise InvalidInput(f"{min(map(str, unknown))!r} is not an argument of remember.")
        text, within = options.pop("text", ""), options.pop("within", None)
        scope = narrowed_to(self._access.scope, within)
        return checked_claim(text, scope, Origin.USER_STATED, CreatedFrom.USER_INPUT, **options)

    def _write(self, claim: Claim) -> Receipt:
        return self._write_all([claim], lambda _: nullcontext())[0]

    def _write_all(
        self, claims: list[Claim], naming: Callable[[int], AbstractContextManager[None]]
    ) -> list[Receipt]:
        if self._resources.reads_source_files:
            claims = [
                replace(claim, sources=tuple(map(source_files.versioned, claim.sources)))
                for claim in claims
            ]
        embeddings = embed_statements(self._resources.encoder, [mask(one.text) for one in claims])
        receipts = []
        with self._noting_refusal(), self._begin(look_down=False) as tx:
            for number, (claim, embedding) in enumerate(zip(claims, embeddings, strict=True), 1):
                with naming(number):
                    receipts.append(write(tx, claim, embedding))
        return receipts


_REMEMBER_ARGUMENTS = inspect.signature(WritingCalls.remember).parameters.keys() - {"self"}
