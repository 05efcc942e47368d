"""Queries on the job queue. None of them reaches memory."""

from datetime import datetime, timedelta

from keepwell.db.keys import key_hash, new_key
from keepwell.db.queue_schema import check_queue
from keepwell.db.transaction import KeyTransaction, Row
from keepwell.domain.job import JobHealth, Overdue


def now(tx: KeyTransaction) -> datetime:
    moment: datetime = tx.value("SELECT now()")
    return moment


def queue_due(tx: KeyTransaction, night: datetime) -> int:
    check_queue(tx.connection)
    return int(tx.value("SELECT keepwell.queue_due_jobs(%(night)s)", night=night))


def hasten_retries(tx: KeyTransaction) -> None:
    tx.rows(
        "UPDATE keepwell.procrastinate_jobs SET scheduled_at = NULL"
        " WHERE status = 'todo' AND scheduled_at > now()"
    )


def claim(tx: KeyTransaction, job_id: int) -> tuple[str, str] | None:
    key = new_key(tx.tenant)
    user = tx.value("SELECT keepwell.claim_job(%(job)s, %(hash)s)", job=job_id, hash=key_hash(key))
    return None if user is None else (user, key)


def health(tx: KeyTransaction) -> JobHealth:
    [row] = tx.rows("SELECT * FROM keepwell.job_health()")
    return JobHealth(**row)


def overdue(tx: KeyTransaction, first_patience: timedelta, patience: timedelta) -> Overdue:
    query = "SELECT * FROM keepwell.overdue_users(%(first)s, %(later)s)"
    [row] = tx.rows(query, first=first_patience, later=patience)
    return Overdue(**row)


def library_query(tx: KeyTransaction, query: str, values: dict[str, object]) -> list[Row]:
    """Run one of Procrastinate's statements, which name no schema."""
    # For this transaction only: a pooler would pass a session's setting on to someone else.
    tx.rows("SET LOCAL search_path = keepwell, pg_temp")
    return tx.rows(query, **values)
