"""Queries on the parts of checkpoints."""

from collections.abc import Mapping, Sequence

from keepwell.db.transaction import Transaction

_OWN = "keepwell.checkpoint_parts WHERE tenant_id = %(tenant)s AND scope_id = ANY (%(scopes)s)"
_LAST_CHARACTER = "\U0010ffff"


def save(tx: Transaction, thread: str, parts: Mapping[str, str], overwrite: bool) -> None:
    update = "UPDATE SET data = excluded.data, saved_at = excluded.saved_at"
    tx.rows(
        "INSERT INTO keepwell.checkpoint_parts (tenant_id, scope_id, thread, name, data)"
        " SELECT %(tenant)s, %(scope_id)s, %(thread)s, name, data"
        " FROM unnest(%(names)s::text[], %(data)s::text[]) AS part (name, data) ORDER BY name"
        f" ON CONFLICT (tenant_id, scope_id, thread, name) DO {update if overwrite else 'NOTHING'}",
        scope_id=tx.open_scope("record", tx.scope),
        thread=thread,
        names=list(parts),
        data=list(parts.values()),
    )


def load(tx: Transaction, thread: str, names: Sequence[str]) -> dict[str, str]:
    return _parts(tx, thread, "name = ANY (%(names)s)", names=list(names), limit=None)


def scan(
    tx: Transaction, thread: str, prefix: str, before: str | None, limit: int | None
) -> dict[str, str]:
    end = min(filter(None, [prefix + _LAST_CHARACTER, before]))
    condition = "name >= %(start)s AND name < %(end)s"
    return _parts(tx, thread, condition, start=prefix, end=end, limit=limit)


def threads(tx: Transaction) -> list[str]:
    rows = tx.rows(f"SELECT DISTINCT thread FROM {_OWN} ORDER BY thread", scopes=_scopes(tx))
    return [row["thread"] for row in rows]


def delete(tx: Transaction, thread: str) -> None:
    tx.rows(f"DELETE FROM {_OWN} AND thread = %(thread)s", scopes=_scopes(tx), thread=thread)


def _parts(tx: Transaction, thread: str, condition: str, **values: object) -> dict[str, str]:
    # After a project merge two scopes may hold one name. The later write counts.
    rows = tx.rows(
        f"SELECT DISTINCT ON (name) name, data, scope_id FROM {_OWN} AND thread = %(thread)s"
        f" AND {condition} ORDER BY name DESC, saved_at DESC LIMIT %(limit)s",
        scopes=_scopes(tx),
        thread=thread,
        **values,
    )
    return {row["name"]: row["data"] for row in rows}


def _scopes(tx: Transaction) -> list[int]:
    tx.require("record", tx.scope)  # Or a key without the right would seem to find no thread.
    return [scope.id for scope in tx.visible if scope.labels == tx.scope]
