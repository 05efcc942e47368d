"""A profile of the user, from their own records in force."""

from itertools import groupby

from keepwell.db import overview
from keepwell.db.transaction import Transaction
from keepwell.domain import marker
from keepwell.domain.lifecycle import Status
from keepwell.domain.overview import Profile
from keepwell.domain.record import Record
from keepwell.domain.scope import is_task_scope

_FIRST_KINDS = ("identity", "preference", "instruction", "person", "fact")


def profile(tx: Transaction, per_kind: int) -> Profile:
    """Shared records are not about this user, and a task's working state is not about anyone."""
    own = [one.id for one in tx.visible if "user" in one.labels and not is_task_scope(one.labels)]
    found, left_out = overview.latest_of_each_kind(tx, own, per_kind)
    found.sort(key=_place)
    sections = {kind: tuple(group) for kind, group in groupby(found, lambda record: record.kind)}
    text = "\n".join([marker.OPEN, *map(_line, found), marker.CLOSE]) if found else ""
    return Profile(user=tx.user, sections=sections, left_out=left_out, text=text)


def _place(record: Record) -> tuple[int, str, float]:
    kind = record.kind
    rank = _FIRST_KINDS.index(kind) if kind in _FIRST_KINDS else len(_FIRST_KINDS)
    return rank, kind, -record.valid_from.timestamp()


def _line(record: Record) -> str:
    flag = "" if record.status is Status.ACTIVE else f", {record.status}"
    about = f"{record.kind}, {record.valid_from:%Y-%m-%d}, {record.origin}{flag}"
    return marker.inert(f"- [{about}] {record.text}")
