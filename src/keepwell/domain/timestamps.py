"""Reading points in time. One without a zone is taken as UTC."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser, tz

from keepwell.domain.errors import InvalidInput

_MILLISECONDS_FROM = 1e11  # As seconds this would be the year 5138.
_EPOCH_FROM = 1e8  # Less is a year, a count or a spreadsheet's day, not a time before 1973.
_DATE_NUMBER = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)(\d{4}|\d{6})?(?:\.0)?")
_EPOCH_NUMBER = re.compile(r"\d{9,13}(\.\d+)?")
# dateutil reads GMT+0100 as POSIX does, with the sign reversed. JavaScript does not.
_GMT_OFFSET = re.compile(r"(?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?")
_YEAR_FIRST = re.compile(r"\d{4}\D")


def timestamp_argument(name: str, value: object) -> datetime:
    """`value` in UTC, from a datetime, a date, epoch (milli)seconds or an unambiguous spelling."""
    try:
        parsed = _parse(value)
        return parsed.replace(tzinfo=UTC) if parsed.tzinfo is None else parsed.astimezone(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise InvalidInput(
            f"{name} {str(value)[:40]!r} is not a clear date. Write it like 2026-03-01T09:00:00Z."
        ) from error


def zone_argument(name: object) -> tzinfo:
    """The time zone with this IANA name or offset, or this machine's for None."""
    if name is None:
        return tz.tzlocal()
    try:
        if str(name).startswith(("+", "-")):
            return datetime.strptime(str(name), "%z").tzinfo or UTC
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise InvalidInput(
            f"timezone {str(name)[:40]!r} is not a known zone. Write Europe/Paris or +01:00."
        ) from None


def _parse(value: object) -> datetime:
    match value:
        case datetime():
            return value
        case date():
            return datetime.combine(value, time())
        case int() | float() | str() if digits := _DATE_NUMBER.fullmatch(str(value).strip()):
            return datetime.fromisoformat(f"{digits[1]}T{digits[2] or '00'}")
        case int() | float() if not isinstance(value, bool) and not 0 < value < _EPOCH_FROM:
            return datetime.fromtimestamp(value / (1000 if value > _MILLISECONDS_FROM else 1), UTC)
        case str() if _EPOCH_NUMBER.fullmatch(value.strip()):
            return _parse(float(value))
        case str():
            return _parse_spelling(value.strip())
    raise ValueError(value)


def _parse_spelling(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # Two readings differ if a part is missing, or if day and month could be swapped.
    text = _GMT_OFFSET.sub(r"\1", text)
    day_first = not _YEAR_FIRST.match(text)
    one = parser.parse(text, default=datetime(2000, 1, 1, tzinfo=UTC), tzinfos=_zone)
    other = parser.parse(
        text, default=datetime(2004, 3, 3, tzinfo=UTC), dayfirst=day_first, tzinfos=_zone
    )
    if one != other:
        raise ValueError(text)
    return one


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:  # Abbreviations such as CST name several zones.
        raise ValueError(name)
    return offset or 0
