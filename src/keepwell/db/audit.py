"""Queries that find the records which deserve a person's attention."""

from collections.abc import Sequence

from keepwell.db import records
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.record import Record

_OPEN = f"{records.STATUS} IN ('active', 'stale', 'conflicted')"
_HOLDS = f"{records.STAGE} = 'durable' AND {_OPEN}"
_WAITS = f"{records.STAGE} = 'proposed' AND {_OPEN}"
_CITES_FILE = """
r.id IN (SELECT record_id FROM keepwell.sources
         WHERE tenant_id = %(tenant)s AND path IS NOT NULL AND session_id IS NULL)
"""
_FAULTS_IN_FORCE = {
    "no-owner": "r.owner = ''",
    "conflicted": "r.status = 'conflicted'",
    # Only its author sees the sources of a shared record.
    "no-source": """
        r.origin <> 'user-stated' AND r.approved_by IS NULL AND r.created_by = %(user)s
        AND NOT EXISTS (
            SELECT FROM keepwell.sources s
            WHERE (s.tenant_id, s.record_scope_id, s.record_id) = (r.tenant_id, r.scope_id, r.id)
              AND coalesce(s.session_id, s.path, s.url) IS NOT NULL
        ) AND (r.revision = 1 OR NOT EXISTS (
            SELECT FROM keepwell.revisions v
            WHERE (v.tenant_id, v.scope_id, v.record_id) = (r.tenant_id, r.scope_id, r.id)
              AND v.action = 'confirmed'
        ))""",
    "no-expiry": "r.expires_at IS NULL",
    "stale": f"({records.STATUS} = 'stale' OR r.id = ANY (%(changed)s::uuid[]))",
    "global": "r.scope_id = ANY (%(global)s::bigint[])",
    "shared": "r.scope_id = ANY (%(shared)s::bigint[])",
}
_FAULTS = {code: f"{fault} AND {_HOLDS}" for code, fault in _FAULTS_IN_FORCE.items()} | {
    "waiting": _WAITS
}
_EXAMINED = f"{records.STAGE} IN ('durable', 'proposed') AND {_OPEN}"
_FROM = "FROM keepwell.records r WHERE r.tenant_id = %(tenant)s"


def examined_ids(tx: Transaction) -> set[str]:
    """The records that are in force or waiting."""
    return {row["id"] for row in tx.rows(f"SELECT r.id::text {_FROM} AND {_EXAMINED}")}


def citing_files(tx: Transaction) -> list[Record]:
    return records.where(tx, f"{_HOLDS} AND {_CITES_FILE}")


def count_faults(tx: Transaction, changed: Sequence[str]) -> dict[str, int]:
    """By code, and as `examined`. `changed` are the records whose file has changed."""
    faults = _FAULTS_IN_FORCE | {"examined": "true"}
    counts = ", ".join(f'count(*) FILTER (WHERE {is_so}) AS "{n}"' for n, is_so in faults.items())
    [row] = tx.rows(f"SELECT {counts} {_FROM} AND {_HOLDS}", **_values(tx, changed))
    waiting = tx.value(f"SELECT count(*) {_FROM} AND r.stage = 'proposed' AND {_WAITS}")
    return row | {"waiting": waiting, "examined": row["examined"] + waiting}


def with_fault(
    tx: Transaction, code: str, changed: Sequence[str], start: int = 0, size: int | None = None
) -> list[Record]:
    """The records with one fault, oldest first."""
    return records.where(
        tx,
        f"r.id = ANY (ARRAY(SELECT r.id {_FROM} AND {_FAULTS[code]}"
        " ORDER BY r.created_at, r.id OFFSET %(start)s LIMIT %(size)s))",
        start=start,
        size=size,
        **_values(tx, changed),
    )


def _values(tx: Transaction, changed: Sequence[str]) -> Row:
    shared = [scope for scope in tx.visible if "user" not in scope.labels]
    return {
        "user": tx.user,
        "changed": list(changed),
        "global": [scope.id for scope in shared if not scope.labels],
        "shared": [scope.id for scope in shared if scope.labels],
    }
