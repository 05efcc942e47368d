"""Queries on the answers that are kept for idempotency keys."""

from dataclasses import dataclass

from keepwell.db.transaction import KeyTransaction


@dataclass(frozen=True, slots=True)
class EarlierResponse:
    """An earlier request under the same key, and its answer."""

    request: bytes
    sealed: bytes


def reserve(tx: KeyTransaction, slot: bytes) -> bool:
    """Hold the slot until the transaction ends, however it does. False if another holds it."""
    number = _lock_number(slot)
    return bool(tx.value("SELECT pg_try_advisory_xact_lock(%(number)s::bigint)", number=number))


def wait_for(tx: KeyTransaction, slot: bytes) -> None:
    """Like `reserve`, but it waits for the holder."""
    tx.rows("SELECT pg_advisory_xact_lock(%(number)s::bigint)", number=_lock_number(slot))


def kept(tx: KeyTransaction, slot: bytes) -> EarlierResponse | None:
    rows = tx.rows("SELECT * FROM keepwell.kept_reply(%(slot)s)", slot=slot)
    return EarlierResponse(**rows[0]) if rows else None


def keep(tx: KeyTransaction, slot: bytes, request: bytes, sealed: bytes) -> None:
    query = "SELECT keepwell.keep_reply(%(slot)s, %(request)s, %(sealed)s)"
    tx.rows(query, slot=slot, request=request, sealed=sealed)


def _lock_number(slot: bytes) -> int:
    return int.from_bytes(slot[:8], signed=True)
