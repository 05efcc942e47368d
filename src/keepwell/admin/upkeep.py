"""Writing down what time has done to records, and keeping to the policy's retention limits."""

from dataclasses import replace
from datetime import timedelta

from keepwell.db import governance, items, record_writes, runs, topics
from keepwell.db.transaction import Transaction
from keepwell.domain.governance import Upkeep
from keepwell.domain.lifecycle import Stage, Status
from keepwell.writing.rivals import refresh_topics
from keepwell.writing.source_files import change_behind

# A rule that nobody has had to look up is still a rule.
_STANDING_KINDS = ("instruction", "permission", "non-goal")


def maintain(tx: Transaction, *, dry_run: bool, check_files: bool) -> Upkeep:
    """Expire, flag and archive as one run. With nothing to do, there is no run."""
    tx.require("approve", tx.scope)
    tx.lock_for_write({})
    days = tx.policy.expiry.archive_days
    unused = governance.unused_for(tx, timedelta(days=days)) if days else []
    archived = [r for r in unused if not r.pinned and r.kind not in _STANDING_KINDS]
    cited = [r for r in governance.citing_files(tx) if r not in archived] if check_files else []
    changed = [(record, change) for record in cited if (change := change_behind(record))]
    report = Upkeep(
        expired=governance.newly_expired(tx),
        stale=[record for record, _ in changed],
        archived=archived,
    )
    if dry_run:
        return report

    refresh_topics(tx, topics.outdated(tx), {})
    if report.expired or report.stale or report.archived:
        runs.start(tx, "upkeep")
        report = replace(report, run_id=tx.run_id)
    for record in report.expired:
        record_writes.update(tx, record.id, "expired", "its time was up", stage=Stage.EXPIRED)
    for record, change in changed:
        record_writes.update(tx, record.id, "stale", change, status=Status.STALE)
    for record in archived:
        reason = f"unused for {days:g} days"
        record_writes.update(tx, record.id, "archived", reason, status=Status.ARCHIVED)
    record_writes.clear_settled_conflicts(tx, [record.id for record in report.expired + archived])
    return replace(report, pruned=governance.apply_retention(tx) + items.sweep(tx))
