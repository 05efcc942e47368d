"""Finding the records that deserve a person's attention."""

from collections.abc import Iterable, Iterator

from keepwell.db import browsing, governance, keys
from keepwell.db.transaction import KeyTransaction, Transaction
from keepwell.domain.governance import AuditReport, Finding, Severity
from keepwell.domain.lifecycle import HOLDING, Stage, Status
from keepwell.domain.record import Origin, Record
from keepwell.writing.source_files import change_behind

_ADVICE = {
    "no-owner": (Severity.HIGH, "Nobody answers for it. Give it an owner."),
    "conflicted": (Severity.HIGH, "It may contradict another. Confirm or revoke it."),
    "no-source": (Severity.MEDIUM, "No person stated it and it cites nothing. Check it."),
    "no-expiry": (Severity.MEDIUM, "It never expires. Set expiry.ttl_days and confirm it."),
    "stale": (Severity.MEDIUM, "It is overdue, or its source has changed. Confirm or revoke it."),
    "global": (Severity.MEDIUM, "Everyone in the tenant sees it. Check that they should."),
    "shared": (Severity.LOW, "Other users see it. Check that they should."),
    "waiting": (Severity.LOW, "It is waiting for review. Approve or reject it."),
}


def examine(tx: Transaction, *, check_files: bool) -> dict[str, list[Finding]]:
    """The findings on each record that is in force or waiting, by its id."""
    return {
        record.id: [
            Finding(code=code, severity=_ADVICE[code][0], advice=_ADVICE[code][1], record=record)
            for code in _faults(record, tx.user, check_files)
        ]
        for record in browsing.all_records(tx)
        if record.holds or (record.stage is Stage.PROPOSED and record.status in HOLDING)
    }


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
        findings=sorted(findings.values(), key=lambda finding: codes.index(finding.code)),
        grants=keys.every_grant(tx) if governance.is_admin(tx) else None,
        policy_version=tx.policy_version,
    )


def _faults(record: Record, user: str, check_files: bool) -> Iterator[str]:
    if record.stage is Stage.PROPOSED:
        yield "waiting"
        return
    if not record.owner:
        yield "no-owner"
    if record.status is Status.CONFLICTED:
        yield "conflicted"
    # Only its author sees the sources of a shared record.
    is_cited = any(source.session_id or source.path or source.url for source in record.sources)
    if record.origin is not Origin.USER_STATED and record.created_by == user and not is_cited:
        yield "no-source"
    if record.expires_at is None:
        yield "no-expiry"
    if record.status is Status.STALE or (check_files and change_behind(record)):
        yield "stale"
    if "user" not in record.scope:
        yield "shared" if record.scope else "global"
