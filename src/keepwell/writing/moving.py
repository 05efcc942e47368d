"""Moving a record to another project. Its scope is part of its identity, so a copy takes over."""

from keepwell.db import record_writes, records
from keepwell.db.transaction import Begin
from keepwell.domain.errors import InvalidInput
from keepwell.domain.lifecycle import WAITING, Stage, Status
from keepwell.domain.record import Record
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_statement
from keepwell.writing import review
from keepwell.writing.rivals import text_columns

_COPIED = (
    *("kind", "key", "origin", "confidence", "pinned", "owner", "created_from", "metadata"),
    *("valid_from", "last_validated_at", "review_at", "expires_at"),
)


def move(begin: Begin, encoder: Encoder, record: Record, project: str | None, reason: str) -> str:
    """Give the id of the copy. `begin` has to join its transactions, so that all or none commit.

    One that waits goes on waiting. One in force is approved there, and so meets its new rivals.
    """
    if "user" not in record.scope:
        raise InvalidInput(f"Record {record.id} is shared with other users, so it cannot be moved.")
    scope = {name: value for name, value in record.scope.items() if name != "project"}
    scope |= {"project": project} if project else {}
    if scope == record.scope:
        raise InvalidInput(f"Record {record.id} is there already.")
    embedding = embed_statement(encoder, record.text)
    with begin(scope=record.scope, look_down=False) as tx:
        ttl = records.own_ttl(tx, record.id)
    with begin(scope=scope, look_down=False) as tx:
        scope_id = tx.open_scope("write", tx.scope)
        copy = record_writes.insert(
            tx,
            scope_id,
            stage=record.stage if record.stage in WAITING else Stage.PROPOSED,
            ttl=ttl,
            last_action="moved",
            last_reason=reason or f"moved from {record.id}",
            **{name: getattr(record, name) for name in _COPIED},
            **text_columns(record.text, embedding),
        )
        record_writes.add_sources(tx, copy, scope_id, record.sources)
    with begin(scope=record.scope, look_down=False) as tx:
        if record.stage in WAITING:
            review.reject(tx, record.id, f"moved to {copy}")
            return copy
        review.flag(tx, record.id, Status.ARCHIVED, f"moved to {copy}")
        record_writes.clear_settled_conflicts(tx, [record.id])
    with begin(scope=scope, look_down=False) as tx:
        review.approve(tx, copy, review.Edit(), reason or f"moved from {record.id}")
    return copy
