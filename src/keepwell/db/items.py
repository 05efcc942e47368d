"""Queries on items."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from psycopg.types.json import Json, Jsonb

from keepwell.db import vectors
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.embedding import Embedding, Floats
from keepwell.domain.item import Condition, Item, ItemRevision, Namespace
from keepwell.domain.text import digest

_COLUMNS = "namespace, key, value, scope_id, revision, created_at, updated_at, expires_at"
_IN_SCOPES = "i.tenant_id = %(tenant)s AND i.scope_id = ANY (%(scopes)s::bigint[])"
_LIVE = f"{_IN_SCOPES} AND coalesce(i.expires_at > now(), true)"
_AT_ADDRESS = f"{_LIVE} AND i.address = %(address)s ORDER BY i.updated_at DESC LIMIT 1"
_THE_ROW = "tenant_id = %(tenant)s AND scope_id = %(scope_id)s AND address = %(address)s"
_UNDER_PREFIX = "i.namespace[:cardinality(%(prefix)s::text[])] = %(prefix)s::text[]"
# After a project merge two scopes may hold one address. The later write counts.
_NOT_OVERWRITTEN = """NOT EXISTS (
    SELECT FROM keepwell.items later
    WHERE (later.tenant_id, later.address) = (i.tenant_id, i.address)
      AND later.scope_id = ANY (%(scopes)s::bigint[]) AND later.updated_at > i.updated_at
      AND coalesce(later.expires_at > now(), true)
)"""
# The best passage's cosine, moved halfway to 1 if the text holds the query word for word.
_SCORE = """(
    SELECT CASE WHEN strpos(lower(i.text), lower(%(query)s)) > 0 THEN (1 + best) / 2 ELSE best END
    FROM (
        SELECT max(keepwell.similarity(e, %(vector)s::keepwell.embedding)) AS best
        FROM unnest(i.embeddings) AS e
    ) AS passages
)"""
_ORDERINGS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemQuery:
    """A checked search. It has a `vector` when it has a `query`."""

    prefix: Namespace
    conditions: list[Condition]
    query: str | None
    vector: Floats | None
    limit: int
    offset: int


def get(tx: Transaction, namespace: Namespace, key: str) -> Item | None:
    query = f"SELECT {_COLUMNS} FROM keepwell.items i WHERE {_AT_ADDRESS}"
    rows = tx.rows(query, scopes=_own_scopes(tx), address=digest(*namespace, key))
    return _to_item(tx, rows[0]) if rows else None


def put(
    tx: Transaction,
    namespace: Namespace,
    key: str,
    value: dict[str, Any],
    text: str,
    embedding: Embedding | None,
    ttl: timedelta | None,
) -> Item:
    scope_id = tx.open_scope("write", tx.scope)
    scopes, address = [scope_id, *_own_scopes(tx)], digest(*namespace, key)
    # So that expired items go even where nothing is scheduled, and pass on no history.
    tx.rows(
        f"DELETE FROM keepwell.items i WHERE {_IN_SCOPES} AND expires_at <= now()", scopes=scopes
    )
    holder = tx.value(
        f"SELECT scope_id FROM keepwell.items i WHERE {_AT_ADDRESS}", scopes=scopes, address=address
    )
    [row] = tx.rows(
        f"""
        INSERT INTO keepwell.items (
            tenant_id, scope_id, address, namespace, key, value, text, encoder, embeddings, ttl,
            expires_at
        ) VALUES (
            %(tenant)s, %(scope_id)s, %(address)s, %(namespace)s, %(key)s, %(value)s, %(text)s,
            %(encoder)s, %(embeddings)s::text[]::keepwell.embedding[], %(ttl)s::interval,
            now() + %(ttl)s::interval
        ) ON CONFLICT (tenant_id, scope_id, address) DO UPDATE
        SET value = excluded.value, text = excluded.text, encoder = excluded.encoder,
            embeddings = excluded.embeddings, ttl = excluded.ttl, expires_at = excluded.expires_at
        RETURNING {_COLUMNS}""",
        scope_id=holder or scope_id,
        address=address,
        namespace=list(namespace),
        key=key,
        value=Json(value),
        text=text,
        ttl=ttl,
        **_vector_columns(embedding),
    )
    return _to_item(tx, row)


def delete(tx: Transaction, namespace: Namespace, key: str) -> bool:
    tx.require("write", tx.scope)
    rows = tx.rows(
        f"DELETE FROM keepwell.items i WHERE {_IN_SCOPES} AND address = %(address)s"
        " RETURNING coalesce(expires_at > now(), true) AS was_live",
        scopes=_own_scopes(tx),
        address=digest(*namespace, key),
    )
    return any(row["was_live"] for row in rows)


def renew(tx: Transaction, found: Sequence[Item]) -> dict[tuple[Namespace, str], datetime]:
    """Start the lifetimes of these items again, if the key may write. Gives the new ends."""
    addresses = [digest(*item.namespace, item.key) for item in found if item.expires_at]
    if not addresses:
        return {}
    tx.lock_for_write()  # Or two renewals could lock the same rows in opposite orders.
    rows = tx.rows(
        f"UPDATE keepwell.items i SET expires_at = now() + ttl WHERE {_LIVE}"
        " AND address = ANY (%(addresses)s) RETURNING namespace, key, expires_at",
        scopes=_own_scopes(tx),
        addresses=addresses,
    )
    return {(tuple(row["namespace"]), row["key"]): row["expires_at"] for row in rows}


def search(tx: Transaction, wanted: ItemQuery) -> list[Item]:
    scopes = _listed_scopes(tx)
    tests = [_LIVE, _UNDER_PREFIX]
    if len(scopes) > 1 and not tx.look_down:
        tests.append(_NOT_OVERWRITTEN)
    operands: dict[str, object] = {}
    for number, condition in enumerate(wanted.conditions):
        tests.append(_test(condition, number))
        operands[f"path{number}"] = list(condition.path)
        operands[f"dotted{number}"] = ".".join(condition.path).split(".")
        operands[f"operand{number}"] = Jsonb(condition.operand)
    rows = tx.rows(
        f"SELECT {_COLUMNS}, {'NULL' if wanted.vector is None else _SCORE}::float8 AS score"
        f" FROM keepwell.items i WHERE {' AND '.join(tests)}"
        " ORDER BY score DESC NULLS LAST, updated_at DESC, namespace, key"
        " LIMIT %(limit)s OFFSET %(offset)s",
        scopes=scopes,
        prefix=list(wanted.prefix),
        query=wanted.query,
        vector=None if wanted.vector is None else vectors.literal(wanted.vector),
        limit=wanted.limit,
        offset=wanted.offset,
        **operands,
    )
    return [_to_item(tx, row) for row in rows]


def encoded_otherwise(tx: Transaction, prefix: Namespace, encoder: str) -> list[Row]:
    """The `scope_id`, `address` and `text` of items that lack this encoder's vectors."""
    return tx.rows(
        f"SELECT scope_id, address, text FROM keepwell.items i WHERE {_LIVE} AND {_UNDER_PREFIX}"
        " AND text <> '' AND encoder IS DISTINCT FROM %(encoder)s",
        scopes=_listed_scopes(tx),
        prefix=list(prefix),
        encoder=encoder,
    )


def save_vectors(tx: Transaction, row: Row, embedding: Embedding) -> None:
    tx.require("write", tx.labels_of(row["scope_id"]))
    tx.rows(
        "UPDATE keepwell.items SET encoder = %(encoder)s,"
        f" embeddings = %(embeddings)s::text[]::keepwell.embedding[] WHERE {_THE_ROW}",
        **row,
        **_vector_columns(embedding),
    )


def namespaces(tx: Transaction) -> list[Namespace]:
    query = f"SELECT DISTINCT namespace FROM keepwell.items i WHERE {_LIVE}"
    return [tuple(row["namespace"]) for row in tx.rows(query, scopes=_listed_scopes(tx))]


def history(tx: Transaction, namespace: Namespace, key: str) -> list[ItemRevision]:
    rows = tx.rows(
        "SELECT number, role, at, value FROM keepwell.item_revisions"
        " WHERE (tenant_id, scope_id, address) = ("
        f"   SELECT tenant_id, scope_id, address FROM keepwell.items i WHERE {_AT_ADDRESS}"
        ") ORDER BY number",
        scopes=_own_scopes(tx),
        address=digest(*namespace, key),
    )
    return [ItemRevision(**row) for row in rows]


def sweep(tx: Transaction) -> int:
    """Delete expired items and old revisions wherever the handle may edit. Counts the items."""
    return int(tx.value("SELECT keepwell.sweep_items()"))


def _test(condition: Condition, number: int) -> str:
    """SQL for a condition, with numbered placeholders. `a.b` is that field, or else `b` in `a`."""
    path, dotted = (f"i.value::jsonb #> %({name}{number})s::text[]" for name in ("path", "dotted"))
    field, operand = f"coalesce({path}, {dotted}, 'null')", f"%(operand{number})s"
    if condition.operator in ("$eq", "$ne"):
        return f"{field} {'=' if condition.operator == '$eq' else '<>'} {operand}"
    sign = _ORDERINGS[condition.operator]
    if isinstance(condition.operand, str):
        ordered = f"""({field} #>> '{{}}') COLLATE "C" {sign} ({operand} #>> '{{}}')"""
    else:
        ordered = f"{field} {sign} {operand}"
    return f"jsonb_typeof({field}) = jsonb_typeof({operand}) AND {ordered}"


def _own_scopes(tx: Transaction) -> list[int]:
    """The scopes with exactly the handle's labels: one, or several after a project merge."""
    return [scope.id for scope in tx.visible if scope.labels == tx.scope]


def _listed_scopes(tx: Transaction) -> list[int]:
    return [scope.id for scope in tx.visible] if tx.look_down else _own_scopes(tx)


def _vector_columns(embedding: Embedding | None) -> dict[str, object]:
    if embedding is None:
        return {"encoder": None, "embeddings": []}
    literals = [vectors.literal(vector) for vector in embedding.vectors]
    return {"encoder": embedding.encoder, "embeddings": literals}


def _to_item(tx: Transaction, row: Row) -> Item:
    scope, namespace = tx.labels_of(row.pop("scope_id")), tuple(row.pop("namespace"))
    return Item(scope=scope, namespace=namespace, **row)
