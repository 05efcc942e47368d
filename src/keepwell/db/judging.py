"""Queries for the judge: the records to show it, and those that cite the turns it has read."""

from collections.abc import Collection
from dataclasses import asdict

from keepwell.db import records, vectors
from keepwell.db.consolidation import TurnRange
from keepwell.db.transaction import Transaction
from keepwell.domain.embedding import Floats
from keepwell.domain.errors import AccessDenied
from keepwell.domain.record import Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.usage import TokenUsage

# What a tool printed never reaches the judge, nor does a working agent's unreviewed proposal.
_KNOWN = f"""
r.scope_id = ANY (%(scopes)s) AND (r.origin <> 'tool-output' OR r.approved_by IS NOT NULL)
AND ({records.IN_FORCE} OR {records.STAGE} = 'proposed' AND r.status = 'active'
     AND r.metadata ? 'judge' AND NOT r.metadata ? 'retracts')
"""
_NEAREST_FIRST = """
CASE WHEN r.encoder = %(encoder)s THEN (
    SELECT max(keepwell.similarity(r.embedding, vector))
    FROM unnest((SELECT %(vectors)s::text[]::keepwell.embedding[])) AS vector
) END DESC NULLS LAST, r.valid_from DESC, r.text LIMIT %(limit)s
"""
_ADD_USAGE = """
UPDATE keepwell.runs SET requests = requests + %(requests)s,
    input_tokens = input_tokens + %(input_tokens)s,
    output_tokens = output_tokens + %(output_tokens)s
WHERE tenant_id = %(tenant)s AND id = %(id)s RETURNING 1
"""
# Only consolidation has had a say in it. `remember` adds a source without a turn, or a revision.
_EXTRACTED = f"""
{records.IN_FORCE} AND r.scope_id = ANY (%(scopes)s) AND r.status <> 'superseded'
AND (r.created_from = 'extraction' OR r.vouched_by IS NOT NULL)
AND r.approved_by IS NULL AND NOT r.pinned AND NOT r.metadata ? 'judge'
AND (SELECT bool_and(s.turn_id IS NOT NULL) FROM keepwell.sources s
     WHERE (s.tenant_id, s.record_scope_id, s.record_id) = (r.tenant_id, r.scope_id, r.id))
AND NOT EXISTS (
    SELECT FROM keepwell.revisions v
    WHERE (v.tenant_id, v.scope_id, v.record_id) = (r.tenant_id, r.scope_id, r.id)
      AND (v.action IN ('approved', 'edited', 'confirmed', 'restored')
           OR v.before ->> 'text' <> v.after ->> 'text')
)
"""


def add_usage(tx: Transaction, usage: TokenUsage) -> None:
    """Put a request on the receipt of this transaction's run."""
    if not tx.rows(_ADD_USAGE, id=tx.run_id, **asdict(usage)):
        raise AccessDenied(f"The role {tx.role!r} may not run the judge. Use a key that may write.")


def known(tx: Transaction, encoder: str, near: Floats | None, limit: int) -> list[Record]:
    """The lasting records nearest to any of the vectors, or with none, the latest."""
    return records.where(
        tx,
        _KNOWN,
        order=_NEAREST_FIRST,
        scopes=[scope.id for scope in tx.visible if not is_task_scope(scope.labels)],
        encoder=encoder,
        vectors=[] if near is None else [vectors.literal(vector) for vector in near],
        limit=limit,
    )


def citing(tx: Transaction, turn_ids: Collection[str]) -> list[Record]:
    """The lasting records, in any state, that cite one of these turns."""
    found = records.where(
        tx,
        "r.id = ANY (ARRAY(SELECT record_id FROM keepwell.sources"
        " WHERE tenant_id = %(tenant)s AND turn_id = ANY (%(ids)s::uuid[])))",
        ids=list(turn_ids),
    )
    return [record for record in found if not is_task_scope(record.scope)]


def is_key_taken(tx: Transaction, key: str, but_by: str | None) -> bool:
    others = "r.key = %(key)s AND r.id::text IS DISTINCT FROM %(id)s"
    return bool(records.where(tx, f"{records.IN_FORCE} AND {others}", key=key, id=but_by))


def extracted(tx: Transaction) -> list[Record]:
    """The user's lasting records in force that came from turns, and that no person has handled."""
    own = [s.id for s in tx.visible if "user" in s.labels and not is_task_scope(s.labels)]
    return records.where(tx, _EXTRACTED, scopes=own)


def stored_turns(tx: Transaction, turn_ids: Collection[str]) -> dict[str, TurnRange]:
    """Where each of these turns is, unless it has been deleted or put off the record."""
    rows = tx.rows(
        "SELECT id::text, scope_id, session_id, position - 1 AS done, position AS last"
        " FROM keepwell.turns WHERE tenant_id = %(tenant)s AND scope_id = ANY (%(scopes)s)"
        " AND id = ANY (%(ids)s::uuid[]) AND expires_at IS NULL"
        " ORDER BY scope_id, session_id, position",
        scopes=[scope.id for scope in tx.visible],
        ids=list(turn_ids),
    )
    places = {row.pop("id"): row for row in rows}
    return {
        turn_id: TurnRange(scope=tx.labels_of(place["scope_id"]), built_in=False, **place)
        for turn_id, place in places.items()
    }
