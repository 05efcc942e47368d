"""Finding the records that deserve a person's attention."""

from collections.abc import Iterable

from keepwell.db import audit, governance, keys
from keepwell.db.transaction import KeyTransaction, Transaction
from keepwell.domain.browsing import AuditPage, Window, window_start
from keepwell.domain.governance import AuditReport, Finding, Severity
from keepwell.domain.record import Record
from keepwell.writing.source_files import change_behind

_ADVICE = {
    "no-owner": (Severity.HIGH, "Nobody answers for it. Give it an owner."),
    "conflicted": (Severity.HIGH, "It may contradict another. Confirm or revoke it."),
    "no-source": (
        Severity.MEDIUM,
        "No person stated it and it cites nothing. Confirm or revoke it.",
    ),
    "no-expiry": (Severity.MEDIUM, "It never expires. Set expiry.ttl_days and confirm it."),
    "stale": (Severity.MEDIUM, "It is overdue, or its source has changed. Confirm or revoke it."),
    "global": (Severity.MEDIUM, "Everyone in the tenant sees it. Check that they should."),
    "shared": (Severity.LOW, "Other users see it. Check that they should."),
    "waiting": (Severity.LOW, "It is waiting for review. Approve or reject it."),
}


def examine(tx: Transaction, *, check_files: bool) -> dict[str, list[Finding]]:
    """The findings on each record that is in force or waiting, by its id."""
    changed = _changed_files(tx) if check_files else []
    found: dict[str, list[Finding]] = {id: [] for id in audit.examined_ids(tx)}
    for code in _ADVICE:
        for record in audit.with_fault(tx, code, changed):
            found.setdefault(record.id, []).append(_finding(code, record))
    return found


def report(tx: KeyTransaction, examined: Iterable[dict[str, list[Finding]]]) -> AuditReport:
    """One report from several users' findings, in which a shared record counts once."""
    ids: set[str] = set()
    findings: dict[tuple[str, str], Finding] = {}
    for by_record in examined:
        ids |= by_record.keys()
        findings |= {(f.record.id, f.code): f for found in by_record.values() for f in found}
    codes = list(_ADVICE)
    return AuditReport(
        records=len(ids),
        findings=sorted(
            findings.values(), key=lambda f: (codes.index(f.code), f.record.created_at, f.record.id)
        ),
        grants=keys.every_grant(tx) if governance.is_admin(tx) else None,
        policy_version=tx.policy_version,
    )


def page_of(tx: Transaction, code: str, page: int, size: int, *, check_files: bool) -> AuditPage:
    """Every count, and some findings with `code`. If there are none, with the gravest code."""
    changed = _changed_files(tx) if check_files else []
    counted = audit.count_faults(tx, changed)
    counts = {one: counted[one] for one in _ADVICE if counted[one]}
    code = code if code in counts else next(iter(counts), "")
    start = window_start(counts.get(code, 0), page, size)
    found = audit.with_fault(tx, code, changed, start, size) if code else []
    return AuditPage(
        records=counted["examined"],
        counts=counts,
        findings=Window([_finding(code, one) for one in found], start, counts.get(code, 0)),
    )


def _changed_files(tx: Transaction) -> list[str]:
    return [record.id for record in audit.citing_files(tx) if change_behind(record)]


def _finding(code: str, record: Record) -> Finding:
    return Finding(code=code, severity=_ADVICE[code][0], advice=_ADVICE[code][1], record=record)
