"""Queries on blocks and their attachments."""

from psycopg.types.json import Jsonb

from keepwell.db.transaction import Transaction
from keepwell.domain.block import Block, BlockRevision
from keepwell.domain.errors import AccessDenied
from keepwell.domain.scope import Scope

_BLOCKS = """
SELECT id::text, label, value, description, size_limit AS limit, read_only, scope_id, revision,
    updated_at, EXISTS (
        SELECT FROM keepwell.attachments a WHERE a.tenant_id = b.tenant_id AND a.block_id = b.id
    ) AS attached
FROM keepwell.blocks b WHERE tenant_id = %(tenant)s ORDER BY label, scope_id
"""
_REVISIONS = """
SELECT block_id::text, number, actor, role, at, run_id::text, policy_version, before, after
FROM keepwell.block_revisions WHERE tenant_id = %(tenant)s
"""
_THE_BLOCK = "tenant_id = %(tenant)s AND id = %(id)s"


def visible(tx: Transaction) -> list[Block]:
    return [Block(scope=tx.labels_of(row.pop("scope_id")), **row) for row in tx.rows(_BLOCKS)]


def insert(
    tx: Transaction, scope_id: int, label: str, value: str, about: str, limit: int, read_only: bool
) -> str:
    return str(
        tx.value(
            "INSERT INTO keepwell.blocks"
            " (tenant_id, scope_id, label, value, description, size_limit, read_only) VALUES"
            " (%(tenant)s, %(scope_id)s, %(label)s, %(value)s, %(about)s, %(limit)s, %(read_only)s)"
            " RETURNING id",
            scope_id=scope_id,
            label=label,
            value=value,
            about=about,
            limit=limit,
            read_only=read_only,
        )
    )


def save(tx: Transaction, block: Block) -> None:
    _must_change(
        tx,
        block,
        "UPDATE keepwell.blocks SET value = %(value)s, description = %(about)s,"
        f" size_limit = %(limit)s, read_only = %(read_only)s WHERE {_THE_BLOCK}",
        value=block.value,
        about=block.description,
        limit=block.limit,
        read_only=block.read_only,
    )


def delete(tx: Transaction, block: Block) -> None:
    _must_change(tx, block, f"DELETE FROM keepwell.blocks WHERE {_THE_BLOCK}")


def attach(tx: Transaction, scope_id: int, block_id: str) -> None:
    tx.rows(
        "INSERT INTO keepwell.attachments SELECT tenant_id, %(scope_id)s, scope_id, id"
        f" FROM keepwell.blocks WHERE {_THE_BLOCK} ON CONFLICT DO NOTHING",
        scope_id=scope_id,
        id=block_id,
    )


def detach(tx: Transaction, scope: Scope, block_id: str) -> None:
    tx.rows(
        "DELETE FROM keepwell.attachments a USING keepwell.scopes s"
        " WHERE (s.tenant_id, s.scope_id) = (a.tenant_id, a.scope_id) AND a.tenant_id = %(tenant)s"
        "   AND s.labels = %(scope)s AND block_id = %(id)s",
        scope=Jsonb(scope),
        id=block_id,
    )


def history(tx: Transaction, block_id: str) -> list[BlockRevision]:
    rows = tx.rows(f"{_REVISIONS} AND block_id = %(id)s ORDER BY number", id=block_id)
    return [BlockRevision(**row) for row in rows]


def revisions_in_run(tx: Transaction, run_id: str) -> list[BlockRevision]:
    rows = tx.rows(f"{_REVISIONS} AND run_id = %(id)s ORDER BY at", id=run_id)
    return [BlockRevision(**row) for row in rows]


def pinned_tokens(tx: Transaction, scope: Scope) -> int:
    """The tokens of pins and blocks in the fullest context that sees `scope`."""
    return int(tx.value("SELECT keepwell.pinned_tokens(%(scope)s)", scope=Jsonb(scope)))


def _must_change(tx: Transaction, block: Block, query: str, **values: object) -> None:
    if not tx.rows(f"{query} RETURNING 1", id=block.id, **values):
        raise AccessDenied(
            f"The role {tx.role!r} may not change the block {block.label!r}."
            " Attach it and make it writable, or use a key that may write."
        )
