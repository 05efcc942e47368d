"""Queries on runs and refusals."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from psycopg.types.json import Jsonb

from keepwell.db import blocks, records
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.errors import AccessDenied, NotFound
from keepwell.domain.record import Refusal
from keepwell.domain.run import RunInfo, RunReceipt, Skipped
from keepwell.domain.usage import TokenUsage

_RUNS = """
SELECT * FROM (
    SELECT id::text, name, scope_id, started_at, policy_version, undone_by::text, left_alone,
        requests, input_tokens, output_tokens,
        (SELECT count(*) FROM keepwell.revisions WHERE tenant_id = u.tenant_id AND run_id = u.id)
        + (SELECT count(*) FROM keepwell.block_revisions
           WHERE tenant_id = u.tenant_id AND run_id = u.id) AS changes
    FROM keepwell.runs u WHERE tenant_id = %(tenant)s AND coalesce(id::text = %(id)s, true)
    ORDER BY started_at DESC LIMIT %(limit)s
) AS run ORDER BY started_at DESC
"""


def start(tx: Transaction, name: str) -> None:
    """Note the run that this transaction belongs to."""
    tx.rows(
        "INSERT INTO keepwell.runs (tenant_id, scope_id, id, name, policy_version)"
        " VALUES (%(tenant)s, %(scope_id)s, %(id)s, %(name)s, %(version)s)",
        scope_id=tx.open_scope("approve" if tx.may("approve", tx.scope) else "propose", tx.scope),
        id=tx.run_id,
        name=name,
        version=tx.policy_version,
    )


def latest(tx: Transaction, limit: int, run_id: str | None = None) -> list[RunInfo]:
    rows = tx.rows(_RUNS, id=run_id, limit=limit)
    return [_to_run(tx, row) for row in rows]


def _to_run(tx: Transaction, row: Row) -> RunInfo:
    usage = TokenUsage(**{field.name: row.pop(field.name) for field in fields(TokenUsage)})
    scope = tx.labels_of(row.pop("scope_id"))
    row["left_alone"] = tuple(Skipped(**one) for one in row["left_alone"])
    return RunInfo(scope=scope, usage=usage if usage.requests else None, **row)


def get(tx: Transaction, run_id: str) -> RunInfo:
    found = latest(tx, 1, run_id)
    if not found:
        raise NotFound(f"This scope has no run {run_id!r}. List the runs first.")
    return found[0]


def exists(tx: Transaction, run_id: str) -> bool:
    query = "SELECT 1 FROM keepwell.runs WHERE tenant_id = %(tenant)s AND id = %(id)s"
    return bool(tx.rows(query, id=run_id))


def has_changes(tx: Transaction, run_id: str) -> bool:
    made = "EXISTS (SELECT FROM keepwell.{} WHERE tenant_id = %(tenant)s AND run_id = %(id)s)"
    tables = ("revisions", "block_revisions")
    return bool(tx.value("SELECT " + " OR ".join(map(made.format, tables)), id=run_id))


def receipt(tx: Transaction, run_id: str) -> RunReceipt:
    return RunReceipt(
        run=get(tx, run_id),
        writes=records.revisions_in_run(tx, run_id),
        block_writes=blocks.revisions_in_run(tx, run_id),
    )


def mark_undone(tx: Transaction, run_id: str) -> None:
    if not tx.rows(
        "UPDATE keepwell.runs SET undone_by = %(by)s"
        " WHERE tenant_id = %(tenant)s AND id = %(id)s RETURNING 1",
        by=tx.run_id,
        id=run_id,
    ):
        raise AccessDenied(f"The role {tx.role!r} may not undo a run. Use a key that may approve.")


def note_left_alone(tx: Transaction, run_id: str, skipped: Sequence[Skipped]) -> None:
    tx.rows(
        "UPDATE keepwell.runs SET left_alone = %(left)s"
        " WHERE tenant_id = %(tenant)s AND id = %(id)s",
        left=Jsonb([asdict(one) for one in skipped]),
        id=run_id,
    )


def add_refusal(tx: Transaction, reason: str) -> None:
    tx.rows(
        "INSERT INTO keepwell.refusals (tenant_id, scope_id, role, reason, policy_version)"
        " VALUES (%(tenant)s, %(scope_id)s, %(role)s, %(reason)s, %(version)s)",
        scope_id=tx.open_scope("read", tx.scope),
        role=tx.role,
        reason=reason,
        version=tx.policy_version,
    )


def refusals(tx: Transaction, limit: int) -> list[Refusal]:
    rows = tx.rows(
        "SELECT at, role, reason, policy_version, scope_id FROM keepwell.refusals"
        " WHERE tenant_id = %(tenant)s ORDER BY at DESC, id DESC LIMIT %(limit)s",
        limit=limit,
    )
    return [Refusal(scope=tx.labels_of(row.pop("scope_id")), **row) for row in rows]
