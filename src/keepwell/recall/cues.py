"""What the wording of a query or a turn says about it. The cues are English; without them,
ranking rests on words, meaning and the shape of the conversation."""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from keepwell.recall.terms import terms

DAY = 86_400

_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_MONTH = "|".join(_MONTHS)


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


# Every stored turn is checked for these, and a set of terms is far quicker than a pattern.
TIME_TERMS = frozenset(
    terms(
        "yesterday today tonight tomorrow ago last next recently weekend week month year monday"
        f" tuesday wednesday thursday friday saturday sunday {_MONTH.replace('May|', '')}"
    )
).union(map(str, range(1900, 2100)))
NUMBER_TERMS = frozenset(terms("two three four five six seven eight nine ten twice"))
RULE_TERMS = frozenset(terms("always never prefer"))
DIGIT = re.compile(r"\d")

# "Thanks, Bo!", "Congrats Bo!" or "Bo, ...": a name that is spoken to, and not spoken of.
_ADDRESS = re.compile(r"(?:, |\b(?i:hi|hey|hello|thanks|bye) )([A-Z]\w+)(?=[,.!?]| -|$)")
_OPENING_ADDRESS = re.compile(r"(?:\w+,? ){0,2}([A-Z]\w+)[,!]")

ASKS_TIME = _cue(
    r"when|how long|(?:what|which) (?:year|month|day|date|time|week)"
    r"|how many (?:days|weeks|months|years)"
)
ASKS_NUMBER = _cue(r"how (?:many|much|old|often)")
ASKS_SUMMARY = _cue(r"summar\w+|overview|recap")
ASKS_HELP = _cue(
    r"should I|(?:can|could|would) you|how (?:do|can|would) I|help me|suggest|recommend"
)
ASKS_ASSISTANT = _cue(
    r"(?:did|have|had) you|you(?:'ve| have| had)? (?:\w+[^e\W]ed|said|told|gave|wrote|made|found)"
    r"|your (?:advice|answer|idea|plan|proposal|recommendation|suggestion)s?|the assistant"
)

_DATE = re.compile(
    rf"""\b(?P<iso>\d{{4}}-\d\d-\d\d)\b
    | \b(?:(?P<before>\d\d?)(?:st|nd|rd|th)?\s+(?:of\s+)?)?
      (?P<month>(?!May\s+(?:I|we)\b)(?-i:May)|{_MONTH.replace("May|", "")})\b
      (?:\s+(?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,?\s*(?P<year>\d{{4}}))?
    | \b(?:in|during|of|summer|winter|spring|fall|autumn)\s+(?P<only_year>(?:19|20)\d\d)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_DAYS_AGO = {"today": (0, 1), "yesterday": (1, 1), "last week": (13, 10), "last month": (55, 45)}
_RELATIVE = _cue("|".join(_DAYS_AGO))
_MOST_DATES = 4


def addressed(turn: str) -> str:
    """The name by which a turn addresses someone, if it has one."""
    found = _ADDRESS.search(turn, 0, 400) or _OPENING_ADDRESS.match(turn)
    return found[1] if found else ""


def periods(query: str, years: Iterable[int], now: float) -> list[tuple[float, float]]:
    """The start and end of each time that `query` names. Without a year, it is any of `years`."""
    found = []
    for words in _RELATIVE.findall(query)[:_MOST_DATES]:
        ago, days = _DAYS_AGO[words.casefold()]
        start = (now // DAY - ago) * DAY
        found.append((start, start + days * DAY))
    for date in list(_DATE.finditer(query))[:_MOST_DATES]:
        named = date["year"] or date["only_year"] or (date["iso"] or "")[:4]
        for year in [int(named)] if named else years:
            with suppress(ValueError):  # There is no 31 June.
                first, days = _period(date, year)
                found.append((first.timestamp(), first.timestamp() + days * DAY))
    return found


def undated(query: str) -> str:
    """`query` without its dates. A month by itself stays, since it may be somebody's name."""
    return _DATE.sub(lambda date: "" if DIGIT.search(date[0]) else date[0], query)


def _period(date: re.Match[str], year: int) -> tuple[datetime, int]:
    if date["iso"]:
        return datetime.fromisoformat(date["iso"]).replace(tzinfo=UTC), 1
    if date["only_year"]:
        return datetime(year, 1, 1, tzinfo=UTC), 365
    month, day = _MONTHS.index(date["month"].title()) + 1, date["before"] or date["after"]
    days = 1 if day else calendar.monthrange(year, month)[1]
    return datetime(year, month, int(day or 1), tzinfo=UTC), days
