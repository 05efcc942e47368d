"""Queries that read records, their sources and their history."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import fields
from datetime import timedelta
from uuid import UUID

from keepwell.db.transaction import Row, Transaction
from keepwell.domain.errors import InvalidInput, NotFound
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import CreatedFrom, Origin, Record, Revision, Source
from keepwell.domain.scope import is_task_scope

_SHORTEST_PREFIX = 4
IN_FORCE = "keepwell.in_force(r, statement_timestamp())"

STAGE = "keepwell.present_stage(r)"
STATUS = "keepwell.present_status(r)"

_SELECT = f"""
SELECT r.id::text, r.scope_id, r.text, r.kind, r.key, r.origin, {STAGE} AS stage,
    {STATUS} AS status, r.confidence, r.pinned, r.owner, r.created_by, r.created_from,
    r.approved_by,
    r.run_id::text, r.created_at, r.updated_at, r.valid_from, r.valid_to, r.last_validated_at,
    r.review_at, r.expires_at, r.supersedes::text[], r.superseded_by::text, r.metadata, r.revision
FROM keepwell.records r WHERE r.tenant_id = %(tenant)s
"""
_OR_OF_A_TASK = "OR r.scope_id = ANY (%(tasks)s)"
_THE_RECORD = "FROM keepwell.records WHERE tenant_id = %(tenant)s AND id = %(id)s"
_SOURCES = """
SELECT record_id::text, turn_id::text, session_id, message_id, path, url, version, quote, span,
    speaker, said_at
FROM keepwell.sources
WHERE tenant_id = %(tenant)s AND record_scope_id = ANY (%(scopes)s)
  AND record_id = ANY (%(ids)s::uuid[])
ORDER BY id
"""
_REVISIONS = """
SELECT record_id::text, number, action, actor, role, at, reason, run_id::text, policy_version,
    before, after
FROM keepwell.revisions WHERE tenant_id = %(tenant)s
"""


def where(
    tx: Transaction, condition: str, /, *, order: str = "r.created_at, r.id", **values: object
) -> list[Record]:
    """The visible records `r` that meet `condition`. For use inside `db` only: it takes SQL."""
    rows = tx.rows(f"{_SELECT} AND ({condition}) ORDER BY {order}", **values)
    sources: defaultdict[str, list[Source]] = defaultdict(list)
    if rows:
        scopes = list({row["scope_id"] for row in rows})
        for row in tx.rows(_SOURCES, scopes=scopes, ids=[row["id"] for row in rows]):
            sources[row["record_id"]].append(_to_source(row))
    return [_to_record(tx, row, sources[row["id"]]) for row in rows]


def get(tx: Transaction, record_id: str) -> Record:
    """One record in any state, by its id or a unique start of it.

    Another scope's id is as unknown as one that never existed.
    """
    found = by_id(tx, [record_id]) or _starting_with(tx, str(record_id))
    if len(found) > 1:
        raise InvalidInput(f"Several records' ids start with {record_id}. Give more of it.")
    if not found:
        raise NotFound(
            f"This scope has no record {str(record_id)[:60]!r}. Check the id, user and project."
        )
    return found[0]


def by_id(tx: Transaction, ids: Collection[str]) -> list[Record]:
    return where(tx, "r.id = ANY (%(ids)s::uuid[])", ids=uuids(ids))


def uuids(ids: Collection[str]) -> list[str]:
    """Those of `ids` that can be one."""
    return [uuid for id in ids if (uuid := _uuid(id))]


def twins(tx: Transaction, fingerprint: bytes) -> list[Record]:
    """The records, in any state, that say the same words."""
    return where(tx, "r.fingerprint = %(fingerprint)s", fingerprint=fingerprint)


def standing(tx: Transaction, most_instructions: int) -> tuple[list[Record], list[str]]:
    """The pins, task state and newest instructions in force, and the ids of older instructions.

    They come in an order that only a write changes.
    """
    tasks = [scope.id for scope in tx.visible if is_task_scope(scope.labels)]
    rows = tx.rows(
        "SELECT r.id::text, r.pinned OR r.scope_id = ANY (%(tasks)s) AS is_fixed"
        f" FROM keepwell.records r WHERE r.tenant_id = %(tenant)s AND {IN_FORCE}"
        f" AND (r.pinned OR r.kind = 'instruction' {_OR_OF_A_TASK if tasks else ''})"
        " ORDER BY r.created_at DESC, r.id DESC",
        tasks=tasks,
    )
    fixed = [row["id"] for row in rows if row["is_fixed"]]
    instructions = [row["id"] for row in rows if not row["is_fixed"]]
    wanted = [*fixed, *instructions[:most_instructions]]
    return by_id(tx, wanted) if wanted else [], instructions[most_instructions:]


def history(tx: Transaction, *record_ids: str) -> list[Revision]:
    """The revisions of each record in turn, oldest first."""
    query = f"{_REVISIONS} AND record_id = ANY (%(ids)s::uuid[]) ORDER BY number"
    place = {record_id: at for at, record_id in enumerate(record_ids)}
    found = [Revision(**row) for row in tx.rows(query, ids=list(record_ids))]
    return sorted(found, key=lambda revision: place.get(revision.record_id, 0))


def revisions_in_run(tx: Transaction, run_id: str) -> list[Revision]:
    rows = tx.rows(f"{_REVISIONS} AND run_id = %(id)s ORDER BY at", id=run_id)
    return [Revision(**row) for row in rows]


def was_ever_durable(tx: Transaction, record_id: str) -> bool:
    return bool(tx.value(f"SELECT was_durable {_THE_RECORD}", id=record_id))


def own_ttl(tx: Transaction, record_id: str) -> timedelta | None:
    """The lifetime that the writer gave a record, if any."""
    ttl: timedelta | None = tx.value(f"SELECT ttl {_THE_RECORD}", id=record_id)
    return ttl


def _starting_with(tx: Transaction, prefix: str) -> list[Record]:
    digits = prefix.replace("-", "")
    first, last = _uuid(digits.ljust(32, "0")), _uuid(digits.ljust(32, "f"))
    if len(digits) < _SHORTEST_PREFIX or first is None:
        return []
    return where(tx, "r.id BETWEEN %(first)s::uuid AND %(last)s::uuid", first=first, last=last)


def _uuid(value: object) -> str | None:
    try:
        return str(UUID(str(value)))
    except ValueError:
        return None


def _to_source(row: Row) -> Source:
    values = {field.name: row[field.name] for field in fields(Source)}
    values["span"] = row["span"] and tuple(row["span"])
    return Source(**values)


def _to_record(tx: Transaction, row: Row, sources: list[Source]) -> Record:
    # The quote behind a shared record stays with its author. Others learn only who and when.
    sources = sources or [Source(speaker=row["created_by"], said_at=row["valid_from"])]
    typed: Row = {
        "scope": tx.labels_of(row.pop("scope_id")),
        "origin": Origin(row["origin"]),
        "stage": Stage(row["stage"]),
        "status": Status(row["status"]),
        "created_from": CreatedFrom(row["created_from"]),
        "supersedes": tuple(row["supersedes"]),
        "sources": tuple(sources),
    }
    return Record(**row | typed)
