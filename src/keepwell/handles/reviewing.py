"""The calls with which a person reviews and corrects single records."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from keepwell.db import records, runs
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Receipt, Record, Refusal
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.monitoring.calls import counted_write
from keepwell.secrets import mask
from keepwell.writing import review, source_files
from keepwell.writing.claim import MAX_TEXT_CHARS, checked_metadata
from keepwell.writing.retraction import propose_retraction


class ReviewingCalls(ScopedHandle):
    @operation("approve", writes=True)
    @counted_write
    def approve(
        self, id: str, *, text: str | None = None, kind: str | None = None, reason: str = ""
    ) -> Receipt:
        """Put a waiting record in force, perhaps reworded. It replaces its rivals.

        Args:
            id: The record's id, or a unique start of it.
            text: A new wording.
            kind: A new kind.
            reason: Why, for the record's history.
        """
        edit = review.Edit.checked(self._resources.encoder, text, kind)
        handle = self._at_record(id)
        with handle._noting_refusal(), handle._begin() as tx:
            return review.approve(tx, id, edit, _reason(reason))

    @operation("reject", writes=True)
    @counted_write
    def reject(self, id: str, *, reason: str = "") -> Receipt:
        """Turn down a waiting record. Its source is not promoted again.

        Args:
            id: The record's id, or a unique start of it.
            reason: Why, for the record's history.
        """
        with self._at_record(id)._begin() as tx:
            return review.reject(tx, id, _reason(reason))

    @operation("revoke", writes=True)
    @counted_write
    def revoke(self, id: str, *, reason: str = "") -> Receipt:
        """Take a record out of force. What it replaced does not come back.

        Args:
            id: The record's id, or a unique start of it.
            reason: Why, for the record's history.
        """
        with self._at_record(id)._begin() as tx:
            return review.revoke(tx, id, _reason(reason))

    @operation("restore", writes=True)
    @counted_write
    def restore(self, id: str, *, reason: str = "") -> Receipt:
        """Bring back a record that has ended, as a statement made now.

        Args:
            id: The record's id, or a unique start of it.
            reason: Why, for the record's history.
        """
        with self._at_record(id)._begin() as tx:
            return review.restore(tx, id, _reason(reason))

    @operation("confirm", writes=True)
    @counted_write
    def confirm(self, id: str, *, reason: str = "") -> Receipt:
        """Say that a record still holds. That renews it and clears a stale or conflicted flag.

        Args:
            id: The record's id, or a unique start of it.
            reason: Why, for the record's history.
        """
        with self._at_record(id)._begin() as tx:
            if self._resources.reads_source_files:
                source_files.note_present_versions(tx, records.get(tx, id))
            return review.confirm(tx, id, _reason(reason))

    @operation("edit", writes=True)
    @counted_write
    def edit(
        self,
        id: str,
        *,
        text: str | None = None,
        kind: str | None = None,
        pinned: bool | None = None,
        owner: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        reason: str = "",
    ) -> Receipt:
        """Change a record in place. Its history keeps what it was.

        Args:
            id: The record's id, or a unique start of it.
            text: A new wording.
            kind: A new kind.
            pinned: Whether it is in every context.
            owner: Who answers for it.
            metadata: A JSON object that replaces the present one.
            reason: Why, for the record's history.
        """
        if not isinstance(pinned, bool | None):
            raise InvalidInput(f"pinned must be True or False, not {pinned!r}.")
        edit = replace(
            review.Edit.checked(self._resources.encoder, text, kind),
            pinned=pinned,
            owner=None if owner is None else mask(text_argument("owner", owner)),
            metadata=None if metadata is None else checked_metadata(metadata),
        )
        if edit == review.Edit():
            raise InvalidInput("There is nothing to change. Give a text, kind, pin or owner.")
        handle = self._at_record(id)
        with handle._noting_refusal(), handle._begin() as tx:
            return review.amend(tx, id, edit, _reason(reason))

    @operation("would_replace")
    def would_replace(self, id: str) -> list[Record]:
        """The records that approving or restoring this one would take out of force.

        Args:
            id: The record's id, or a unique start of it.
        """
        with self._at_record(id)._begin() as tx:
            return review.would_replace(tx, id)

    @operation("propose_retraction", writes=True)
    @counted_write
    def propose_retraction(self, id: str, reason: str) -> Receipt:
        """Ask that a record be revoked. It stays in force until a person approves the request.

        Args:
            id: The record's id, or a unique start of it.
            reason: What shows that it is wrong or out of date.
        """
        reason = text_argument("reason", reason, limit=1000)
        with self._at_record(id)._begin() as tx:
            return propose_retraction(tx, id, reason)

    @operation("refusals")
    def refusals(self, *, limit: int = 100) -> list[Refusal]:
        """The latest writes that the policy refused, without their text.

        Args:
            limit: How many at most.
        """
        with self._begin() as tx:
            return runs.refusals(tx, positive_argument("limit", limit))

    def _at_record(self, id: str) -> Self:
        """A handle from `inspect()` must not weigh a record against other agents' or projects'."""
        if not self._access.look_down:
            return self
        with self._begin() as tx:
            scope = {**tx.scope, **records.get(tx, id).scope}
        return self._with_access(scope=scope, look_down=False)


def _reason(reason: str) -> str:
    return reason and mask(text_argument("reason", reason, limit=MAX_TEXT_CHARS))
