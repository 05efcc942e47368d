"""From an action to its precedents."""

from collections.abc import Sequence

from keepwell.db import records, shadows, topics
from keepwell.db.transaction import Transaction
from keepwell.domain.hit import Hit, Layer
from keepwell.domain.lifecycle import Status
from keepwell.domain.precedent import Precedent
from keepwell.domain.record import Origin, Record
from keepwell.domain.scope import is_task_scope
from keepwell.language.rules import (
    PLACE,
    Choice,
    Rule,
    read_rule,
)
from keepwell.language.topics import rule_topics
from keepwell.precedents.actions import PlannedAction
from keepwell.precedents.violations import conflict, shares_a_job

_FEWEST_CHOICES = 10
_ORDERS = ("decision", "instruction")
_NOT_RULES = ("hypothesis", "identity", "person", "source-map")


def find_precedents(
    tx: Transaction, action: PlannedAction, related: Sequence[Hit], session: str | None, limit: int
) -> list[Precedent]:
    """Conflicts first, then the rules on the same job, then those among the `related` hits.

    Rules are found by their topics, since the rule that an action breaks often shares no word
    with it and would not be ranked near it.
    """
    done = frozenset().union(*(effect.words for effect in action.effects))
    writes = {PLACE for effect in action.effects if effect.changes_something}
    wanted = rule_topics(done, action.words, action.families | writes)
    rows = topics.rules(tx, wanted, _ORDERS, max(limit, _FEWEST_CHOICES))
    rows = [row for row in rows if row.kind not in _NOT_RULES]
    rules = {row.id: read_rule(row.text, row.kind in _ORDERS) for row in rows}
    # A model's claim that a tool is in use must not excuse it from a person's rule.
    vouched = [row.id for row in rows if row.authority >= Origin.IMPORTED.authority]
    every = [choice for id in vouched for choice in rules[id].choices]
    touched = [
        id
        for id, rule in rules.items()
        if shares_a_job(action, rule) or conflict(action, rule, every, is_for_task=False)
    ]
    found = {r.id: r for r in shadows.unshadowed(tx, records.by_id(tx, touched), None)}
    # An overridden choice must not excuse the tool that it chose.
    overridden = set(touched) - found.keys() | _overtaken([*found.values()], rules)
    every = [c for id in vouched if id not in overridden for c in rules[id].choices]
    standing = [record for record in found.values() if record.id not in overridden]
    precedents = [_judged(r, action, rules[r.id], every, session) for r in standing]
    precedents.sort(key=lambda precedent: -precedent.score)
    for place, hit in enumerate(related, 2):
        if hit.record and hit.id not in found and hit.record.kind not in _NOT_RULES:
            rule = read_rule(hit.record.text, hit.record.kind in _ORDERS)
            if hit.record.kind != "fact" or hit.record.pinned or rule.bans or rule.choices:
                precedents.append(_precedent(hit.record, {"related": 1 / place}))
    return precedents[:limit]


def _overtaken(found: list[Record], rules: dict[str, Rule]) -> set[str]:
    """Of flagged records that choose a tool for the same job, all but the latest."""
    flagged = [record for record in found if record.status is Status.CONFLICTED]
    jobs = {
        (record.id, (tool.family, choice.purpose_in(tool.family))): record.valid_from
        for record in flagged
        for choice in rules[record.id].choices
        for tool in choice.tools
    }
    latest = {job: id for id, job in sorted(jobs, key=jobs.__getitem__)}
    return {id for id, job in jobs if latest[job] != id}


def _judged(
    record: Record, action: PlannedAction, rule: Rule, every: Sequence[Choice], session: str | None
) -> Precedent:
    is_for_task = is_task_scope(record.scope) or (
        session is not None and any(source.session_id == session for source in record.sources)
    )
    found = conflict(action, rule, every, is_for_task)
    if found is None:
        return _precedent(record, {"same_job": 1.0})
    is_binding = record.authority == Origin.USER_STATED.authority
    clear = found.plain and is_binding and record.status is not Status.CONFLICTED
    return _precedent(record, {"conflict": 3.0 if clear else 2.0}, found.reason, clear)


def _precedent(
    record: Record, why: dict[str, float], reason: str | None = None, clear: bool = False
) -> Precedent:
    return Precedent(
        id=record.id,
        text=record.text,
        layer=Layer.SEMANTIC,
        score=sum(why.values()),
        sources=record.sources,
        why=why,
        record=record,
        conflicts=reason is not None,
        clear=clear,
        reason=reason,
    )
