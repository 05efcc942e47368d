"""Queries on the policy, on users, and on what has outlived its time."""

from datetime import timedelta

from psycopg.types.json import Jsonb

from keepwell.db import records
from keepwell.db.transaction import KeyTransaction, Transaction
from keepwell.domain.access import Identity, Right
from keepwell.domain.governance import StoredPolicy
from keepwell.domain.policy import Policy, policy_from
from keepwell.domain.record import Record

_EDITABLE = "r.scope_id = ANY ((SELECT keepwell.editable_scopes())::bigint[])"


def policy_versions(tx: KeyTransaction) -> list[StoredPolicy]:
    rows = tx.rows("SELECT version, source, settings, applied_at FROM keepwell.policy_versions()")
    return [StoredPolicy(settings=policy_from(row.pop("settings")), **row) for row in rows]


def apply_policy(tx: KeyTransaction, source: str, policy: Policy) -> None:
    settings = Jsonb(policy.model_dump(mode="json"))
    tx.rows("SELECT keepwell.apply_policy(%(source)s, %(all)s)", source=source, all=settings)


def is_admin(tx: KeyTransaction) -> bool:
    return bool(tx.value("SELECT keepwell.is_admin()"))


def identity(tx: KeyTransaction) -> Identity:
    rights = tuple(map(Right, tx.value("SELECT keepwell.rights_held()")))
    return Identity(
        tenant=tx.tenant, key_id=tx.key_id, role=tx.role, user=tx.bound_user, rights=rights
    )


def users(tx: KeyTransaction) -> list[str]:
    return [row["name"] for row in tx.rows("SELECT keepwell.list_users() AS name")]


def newly_expired(tx: Transaction) -> list[Record]:
    """Records whose time is up, though their rows do not say so yet."""
    condition = f"r.stage <> 'expired' AND {records.STAGE} = 'expired' AND r.status <> 'superseded'"
    return records.where(tx, f"{condition} AND {_EDITABLE}")


def citing_files(tx: Transaction) -> list[Record]:
    return records.where(
        tx,
        f"{records.IN_FORCE} AND r.status = 'active' AND {_EDITABLE} AND r.id IN ("
        " SELECT record_id FROM keepwell.sources"
        " WHERE tenant_id = %(tenant)s AND path IS NOT NULL AND session_id IS NULL)",
    )


def unused_for(tx: Transaction, period: timedelta) -> list[Record]:
    """Records in force that nobody has written, confirmed or recalled in `period`."""
    return records.where(
        tx,
        f"{records.IN_FORCE} AND r.valid_to IS NULL AND {_EDITABLE} AND now() - %(period)s >"
        " greatest(r.last_validated_at, (SELECT used_at FROM keepwell.record_uses u"
        "   WHERE (u.tenant_id, u.scope_id, u.record_id) = (r.tenant_id, r.scope_id, r.id)))",
        period=period,
    )


def apply_retention(tx: Transaction) -> int:
    """Delete the history and temporary turns that the policy no longer keeps."""
    return int(tx.value("SELECT keepwell.apply_retention()"))
