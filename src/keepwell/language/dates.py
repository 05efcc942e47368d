"""The times that a text names, given when and where it was said."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice

from dateutil.relativedelta import relativedelta

from keepwell.language.lexicon import cue, entry, forms, meanings
from keepwell.language.sentences import Span
from keepwell.language.words import stem

_ABSOLUTE, _RELATIVE = forms("dates.absolute"), forms("dates.relative")
_MONTHS = [month[:3] for month in entry("dates.months").split()]
_WEEKDAYS = entry("dates.weekdays").split()
_COUNTS = meanings("dates.counts")
_DAY, _WEEK = relativedelta(days=1), relativedelta(weeks=1)
_MONTH, _YEAR = relativedelta(months=1), relativedelta(years=1)
_STEPS = {"day": _DAY, "weekend": _WEEK, "week": _WEEK, "month": _MONTH, "year": _YEAR}
_MOST_DATES = 4


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to `end`, as named by the words at `span`."""

    start: datetime
    end: datetime
    span: Span


def periods(
    text: str, now: datetime, zone: tzinfo = UTC, years: Iterable[int] = ()
) -> list[Period]:
    """The first few times that `text` names, with days as they are in `zone`.

    A date with no year is taken in each of `years`, or else at its last occurrence up to `now`.
    """
    today = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    found, years = [], list(years)
    for words in _matches(_RELATIVE, text):
        with suppress(ValueError, OverflowError):  # Before the year 1.
            found.append(Period(*_around(words, today), words.span()))
    for words in _matches(_ABSOLUTE, text):
        named = [int(words["year"])] if words["year"] else years
        dates = list(_dates(words, named or [today.year - 1, today.year], zone))
        found += dates if named else [date for date in dates if date.start <= today][-1:]
    return found


def undated(text: str) -> str:
    """`text` without its dates. A month by itself stays, since it may be somebody's name."""
    for form in _ABSOLUTE:
        text = form.sub(lambda date: date[0] if date[0].isalpha() else "", text)
    return text


def valid_from(text: str, said_at: datetime, zone: tzinfo = UTC) -> datetime:
    """`said_at`, or the earlier time that `text` names relative to it."""
    for words in _matches(_RELATIVE, text):
        if not cue("dates.contrast").search(text) and text[words.end() :][:1] not in ("'", "’"):
            with suppress(ValueError, OverflowError):
                return _moved_back(words, said_at.astimezone(zone)).astimezone(UTC)
    return said_at


def _matches(patterns: list[re.Pattern[str]], text: str) -> list[re.Match[str]]:
    """Where two patterns overlap, the earlier one counts."""
    found: list[re.Match[str]] = []
    for pattern in patterns:
        for new in islice(pattern.finditer(text), _MOST_DATES):
            if all(new.end() <= old.start() or old.end() <= new.start() for old in found):
                found.append(new)
    return sorted(found, key=re.Match.start)[:_MOST_DATES]


def _moved_back(words: re.Match[str], moment: datetime) -> datetime:
    parts = {name: said.lower() for name, said in words.groupdict().items()}
    if day := parts.get("weekday"):
        return moment - timedelta((moment.weekday() - _WEEKDAYS.index(day.casefold())) % 7 or 7)
    count = parts["count"].split()[0]
    return moment - _STEPS[parts.get("unit", "day")] * int(_COUNTS.get(count) or stem(count))


def _around(words: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    """The day, or the week, month or year of the calendar, that relative words point into."""
    day, unit = _moved_back(words, today), words.groupdict().get("unit", "day").lower()
    monday = day - timedelta(day.weekday())
    if unit == "weekend":
        return monday + 5 * _DAY, monday + _WEEK
    starts = {"week": monday, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    start = starts.get(unit, day)
    return start, start + _STEPS[unit]


def _dates(words: re.Match[str], years: list[int], zone: tzinfo) -> Iterator[Period]:
    month, day = (words.groupdict().get(part) or "" for part in ("month", "day"))
    for year in years:
        with suppress(ValueError):  # There is no 31 June.
            number = _MONTHS.index(month[:3].lower()) + 1 if month.isalpha() else int(month or 1)
            start = datetime(year, number, int(re.sub(r"\D", "", day) or 1), tzinfo=zone)
            yield Period(start, start + (_DAY if day else _MONTH if month else _YEAR), words.span())
