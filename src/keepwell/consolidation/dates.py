"""When a statement began to hold, going by the time of its turn and not that of the run."""

import re
from datetime import datetime

from dateutil.relativedelta import relativedelta, weekday

_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_UNITS = "day|week|month|year"
_RELATIVE = re.compile(
    rf"""\b(?:
      (?P<two_days>day\ before\ yesterday) | yesterday | last\ night
    | (?P<count>\d{{1,2}}|an?|{"|".join(_COUNTS)})\ (?P<unit>{_UNITS})s?\ ago
    | (?<!the\ )last\ (?P<last>{_UNITS})
    | (?:(?<!the\ )last|since)\ (?P<weekday>{"|".join(_WEEKDAYS)})
    )\b(?!['’]s)""",
    re.VERBOSE,
)
# In "last year it was Jenkins but now it is Buildkite", the date belongs to what has ended.
_CONTRAST = re.compile(r"\b(?:now|unlike|until|than|used to)\b")


def valid_from(text: str, said_at: datetime) -> datetime:
    """`said_at`, or the earlier time that `text` names relative to it."""
    text = text.lower()
    found = _RELATIVE.search(text)
    if not found or _CONTRAST.search(text) or said_at.year <= 100:
        return said_at
    if day := found["weekday"]:
        return said_at + relativedelta(days=-1, weekday=weekday(_WEEKDAYS.index(day), -1))
    word = found["count"] or ("two" if found["two_days"] else "one")
    count = int(word) if word.isdigit() else _COUNTS.index(word) + 1 if word in _COUNTS else 1
    step = {
        "day": relativedelta(days=1),
        "week": relativedelta(weeks=1),
        "month": relativedelta(months=1),
        "year": relativedelta(years=1),
    }[found["unit"] or found["last"] or "day"]
    return said_at - step * count
