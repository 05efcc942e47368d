"""Queries on API keys and grants. Only a key's hash is ever stored."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

from keepwell.db.transaction import KeyTransaction, Row
from keepwell.domain.access import ApiKey, Grant, NewKey, Right


def new_key(tenant: int) -> str:
    """A fresh key. It names its tenant, so that looking it up needs no scan across tenants."""
    return f"kw_{tenant}_{secrets.token_hex(24)}"


def tenant_of(key: str) -> int:
    """The tenant that a key names, which proves nothing. 0 is no tenant's number."""
    named = re.match(r"[^_]*_([0-9]{1,18})_", key)
    return int(named[1]) if named else 0


def key_hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def create(
    tx: KeyTransaction, role: str, user: str | None, name: str | None, ttl: timedelta | None
) -> NewKey:
    key = new_key(tx.tenant)
    key_id = tx.value(
        "SELECT keepwell.create_key(%(hash)s, %(role)s, %(user)s, %(name)s, %(ttl)s)::text",
        hash=key_hash(key),
        role=role,
        user=user,
        name=name,
        ttl=ttl,
    )
    return NewKey(id=key_id, api_key=key, role=role, user=user)


def admit_token_key(tx: KeyTransaction, key: str, role: str, user: str, until: datetime) -> None:
    tx.rows(
        "SELECT keepwell.admit_token_key(%(hash)s, %(role)s, %(user)s, %(until)s)",
        hash=key_hash(key),
        role=role,
        user=user,
        until=until,
    )


def every_key(tx: KeyTransaction) -> list[ApiKey]:
    return [ApiKey(**row) for row in tx.rows("SELECT * FROM keepwell.list_keys()")]


def revoke(tx: KeyTransaction, key_id: str) -> None:
    tx.rows("SELECT keepwell.revoke_key(%(id)s)", id=key_id)


def grant(
    tx: KeyTransaction, role: str, right: Right, required: Sequence[str], allowed: Sequence[str]
) -> None:
    tx.rows(
        "SELECT keepwell.grant_right(%(role)s, %(right)s, %(required)s, %(allowed)s)",
        role=role,
        right=right.value,
        required=list(required),
        allowed=list(allowed),
    )


def revoke_right(tx: KeyTransaction, role: str, right: Right) -> None:
    tx.rows("SELECT keepwell.revoke_right(%(role)s, %(right)s)", role=role, right=right.value)


def every_grant(tx: KeyTransaction) -> list[Grant]:
    return _grants(tx.rows("SELECT * FROM keepwell.list_grants()"))


def lost_rights(tx: KeyTransaction) -> list[Grant]:
    return _grants(tx.rows("SELECT * FROM keepwell.list_lost_rights()"))


def accept_lost_rights(tx: KeyTransaction) -> None:
    tx.rows("SELECT keepwell.accept_lost_rights()")


def _grants(rows: list[Row]) -> list[Grant]:
    return [
        Grant(
            role=row["role"],
            right=Right(row["right"]),
            required_labels=tuple(row["required_labels"]),
            allowed_labels=tuple(row["allowed_labels"]),
        )
        for row in rows
    ]
