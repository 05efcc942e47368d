"""The decisions that open every conversation in a project, through hooks and MCP alike."""

from collections.abc import Iterable

from keepwell.domain.record import Origin, Record
from keepwell.language.rules import read_rule

HEADING = "Decided earlier:"

_MOST = 15


def of_project(in_force: Iterable[Record]) -> list[Record]:
    """The latest that a person stands behind, the project's own first."""
    decided = [one for one in in_force if one.is_vouched_for and _settles_something(one)]
    own = [record for record in decided if "project" in record.scope]
    # A wider decision would mislead where this project has made its own choice for the same job.
    wider = [record for record in decided if "project" not in record.scope]
    jobs = {job for record in own for job in _jobs(record)}
    wider = [record for record in wider if not jobs & _jobs(record)]
    return [*_latest_first(own), *_latest_first(wider)][:_MOST]


def _settles_something(record: Record) -> bool:
    """A choice counts whatever its kind: "db should be postgres" is filed under `system`."""
    if record.kind in ("decision", "non-goal"):
        return True
    return record.origin is Origin.USER_STATED and bool(read_rule(record.text).choices)


def _jobs(record: Record) -> set[str]:
    families = {tool.family for one in read_rule(record.text).choices for tool in one.tools}
    return families | ({record.key} if record.key else set())


def _latest_first(records: list[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.valid_from, reverse=True)
