"""What the journals must show, whichever way overlapping calls were ordered.

Each write carries a mark of its own, which names its user.

- No read shows another user's mark, or one mark twice.
- A list shows every write that was confirmed before it, unless a removal may have come between.
- No read shows a write that a confirmed removal came after.
- No call raises an error that it does not document.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from soak.journal import ANSWERED, DECLINED, UNAVAILABLE, UNDOCUMENTED, Call

MARK = re.compile(r"\b(u\d+)n\d+\b")
KILL = "kill"

_LINGER_SECONDS = 30  # How long a server may go on with a call that its caller has given up.
_RECOVERY_SECONDS = 10
_EXAMPLES = 5


@dataclass(slots=True)
class Verdict:
    """`counts` say how much was checked. `violations` holds the cases of each kind."""

    counts: Counter[str] = field(default_factory=Counter)
    answered: Counter[str] = field(default_factory=Counter)
    violations: dict[str, set[str]] = field(default_factory=dict)

    def add(self, kind: str, case: str) -> None:
        self.violations.setdefault(kind, set()).add(case)

    def summary(self) -> dict[str, object]:
        kinds = ("foreign", "lost", "doubled", "came back", "undocumented")
        return {
            "operations": self.answered.total(),
            "by name": dict(self.answered.most_common()),
            **self.counts,
            **{kind: len(self.violations.get(kind, ())) for kind in kinds},
            "examples": {kind: sorted(all)[:_EXAMPLES] for kind, all in self.violations.items()},
        }


def check(calls: list[Call]) -> Verdict:
    verdict, by_user = Verdict(), defaultdict(list)
    kills = [call for call in calls if call.name == KILL]
    for call in calls:
        if call.outcome == UNDOCUMENTED:
            verdict.add("undocumented", f"{call.name} at {call.start:.3f}: {call.error}")
        elif call.outcome != ANSWERED:
            verdict.counts[call.outcome] += 1
        elif call.name != KILL:
            verdict.answered[call.name] += 1
        if call.outcome == UNAVAILABLE and not any(_is_near(call, kill) for kill in kills):
            verdict.counts["unavailable with no kill near"] += 1
        if call.outcome != DECLINED:
            by_user[call.user].append(call)
    for own in by_user.values():
        _check_user(own, verdict)
    return verdict


def _check_user(calls: list[Call], verdict: Verdict) -> None:
    removals = [call for call in calls if call.effect == "remove"]
    reads = [c for c in calls if c.effect in ("list", "find") and c.outcome == ANSWERED]
    last_seen: defaultdict[str, float] = defaultdict(float)
    lists = defaultdict(list)
    for read in reads:
        shown = Counter(read.marks)
        verdict.counts["rows read"] += shown.total()
        for mark, times in shown.items():
            last_seen[mark] = max(last_seen[mark], read.start)
            if MARK.findall(mark) != [read.user]:
                verdict.add("foreign", f"{read.name} by {read.user} showed {mark}")
            if times > 1 and read.effect == "list":
                verdict.add("doubled", mark)
        if read.effect == "list":
            lists[read.holder].append((read, shown))

    for write, mark in _confirmed(calls):
        verdict.counts["confirmed writes"] += 1
        safe_until, gone_from = _lifetime(write, mark, removals)
        due = [
            mark in shown
            for read, shown in lists[write.holder]
            if write.end < read.start and read.end < safe_until
            if read.project in (None, write.project)
        ]
        verdict.counts["writes read back"] += bool(due)
        verdict.counts["writes removed"] += gone_from < math.inf
        if not all(due):
            verdict.add("lost", f"{write.name} {mark}")
        if last_seen[mark] > gone_from:
            verdict.add("came back", f"{write.name} {mark}")


def _confirmed(calls: list[Call]) -> Iterator[tuple[Call, str]]:
    for call in calls:
        if call.effect == "write" and call.outcome == ANSWERED:
            yield from ((call, mark) for mark in call.marks or ())


def _lifetime(write: Call, mark: str, removals: list[Call]) -> tuple[float, float]:
    """Until when nothing can have removed a write, and from when something must have."""
    safe_until = gone_from = math.inf
    for removal in removals:
        is_answered = removal.outcome == ANSWERED
        if removal.marks is not None:
            may = must = mark in removal.marks
        else:
            must = removal.project in (None, write.project)
            may = must or _family(removal.project) == _family(write.project)
        if may and removal.end + (0 if is_answered else _LINGER_SECONDS) > write.start:
            safe_until = min(safe_until, removal.start)
        if must and is_answered and removal.start > write.end:
            gone_from = min(gone_from, removal.end)
    return safe_until, gone_from


def _family(project: str | None) -> str:
    """`kite-7` may have been merged into `kite`."""
    return (project or "").partition("-")[0]


def _is_near(call: Call, kill: Call) -> bool:
    return kill.start < call.end and call.start < kill.end + _RECOVERY_SECONDS
