"""Weighing a record again, after a correction, a merge or an undo has changed whom it meets.

None of those is a new statement, so the record keeps its own authority and its own date.
"""

from datetime import datetime

from keepwell.db import record_writes, records
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import Status
from keepwell.domain.record import Record
from keepwell.domain.text import fingerprint
from keepwell.writing import review
from keepwell.writing.conflicts import Resolution
from keepwell.writing.pipeline import enact
from keepwell.writing.rivals import last_stated


def reconcile(tx: Transaction, record_id: str, action: str) -> None:
    """Of a record and those in its scope that it changes, keep the stronger or later one."""
    tx.lock_for_write(records.get(tx, record_id).scope)
    record = records.get(tx, record_id)
    rivals = review.preview(tx, record).replaces if record.holds else []
    if rivals := [rival for rival in rivals if rival.scope == record.scope]:
        *losers, winner = sorted([record, *rivals], key=_strength)
        reason = "it is the later or stronger of two that now say something of one thing"
        enact(tx, winner.id, Resolution(replaces=losers), action, [reason])
        pinned_words = {fingerprint(loser.text) for loser in losers if loser.pinned}
        if not winner.pinned and fingerprint(winner.text) in pinned_words:
            record_writes.update(tx, winner.id, action, "its twin was pinned", pinned=True)
    relink(tx, record_id)


def relink(tx: Transaction, record_id: str) -> None:
    """Bring a record's flags and overrides into line with its words. This retires nothing."""
    record = records.get(tx, record_id)
    if not record.holds:
        return
    settled = review.preview(tx, record)
    record_writes.drop_links(tx, record.id, but_for=settled.rival_ids)
    for rival in settled.shadows:
        record_writes.add_link(tx, record.id, "shadows", rival.id)
    for rival in settled.shadowed_by:
        record_writes.add_link(tx, rival.id, "shadows", record.id)
    # A pair that is linked already is either flagged, or a person has confirmed both.
    known = record_writes.contradicted_by(tx, record.id)
    for rival in settled.disputes:
        if rival.id not in known and rival.authority == record.authority:
            record_writes.add_link(tx, record.id, "contradicts", rival.id)
            _flag(tx, record.id, rival.id)
            _flag(tx, rival.id, record.id)


def _flag(tx: Transaction, record_id: str, rival_id: str) -> None:
    if records.get(tx, record_id).status is not Status.CONFLICTED:
        reason = f"may conflict with {rival_id}"
        record_writes.update(tx, record_id, "conflicted", reason, status=Status.CONFLICTED)


def _strength(record: Record) -> tuple[bool, int, datetime]:
    return record.kind != "hypothesis", record.authority, last_stated(record)
