"""Queries on the answers that are kept for idempotency keys."""

from dataclasses import dataclass

from keepwell.db.transaction import KeyTransaction


@dataclass(frozen=True, slots=True)
class Earlier:
    """An earlier request under the same key. `sealed` is None until it has been answered."""

    request: bytes
    sealed: bytes | None


def claim(tx: KeyTransaction, slot: bytes, request: bytes) -> Earlier | None:
    query = "SELECT * FROM keepwell.claim_reply(%(slot)s, %(request)s)"
    rows = tx.rows(query, slot=slot, request=request)
    return Earlier(**rows[0]) if rows else None


def settle(tx: KeyTransaction, slot: bytes, sealed: bytes | None) -> None:
    tx.rows("SELECT keepwell.settle_reply(%(slot)s, %(sealed)s)", slot=slot, sealed=sealed)
