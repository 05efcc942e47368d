"""The hand-off: what an agent needs to know of the latest work in order to carry it on."""

from dataclasses import dataclass

from keepwell.db import journal
from keepwell.db.transaction import Transaction
from keepwell.domain.journal import JournalEntry
from keepwell.journal.entries import entry_of, find

MAX_TOKENS = 300


@dataclass(frozen=True, slots=True)
class Handoff:
    """The entries to tell, latest first. `is_own` if it is the asking conversation's."""

    entries: list[JournalEntry]
    is_own: bool = False


def is_due(tx: Transaction, session: str | None) -> bool:
    """Whether `session` is just opening."""
    return session is not None and not journal.has_reply(tx, session)


def handoff(tx: Transaction, session: str | None) -> Handoff:
    """What `session` has done so far; or if it is new, the latest work in the project."""
    if session and journal.has_used_tools(tx, session):
        return Handoff(find(tx, session=session, limit=1), is_own=True)
    return Handoff(latest_work(tx, session))


def latest_work(tx: Transaction, other_than: str | None) -> list[JournalEntry]:
    """The last conversation that used tools, and the last that changed a file if that did not."""
    seen = [other_than] if other_than else []
    latest = journal.last_worked(tx, other_than=seen)
    if not (entry := latest and entry_of(tx, latest)):
        return []
    if entry.files:
        return [entry]
    earlier = journal.last_worked(tx, other_than=[*seen, entry.session_id], changed_files=True)
    changed = entry_of(tx, earlier) if earlier else None
    return [entry, changed] if changed else [entry]
