"""Narrowing a search or a listing by kind, metadata and time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Record
from keepwell.domain.text import as_json
from keepwell.domain.timestamps import timestamp_argument


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """What a result has to match. The default matches everything."""

    kinds: frozenset[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def checked(
        cls,
        *,
        kinds: object = None,
        metadata: object = None,
        since: object = None,
        until: object = None,
    ) -> Self:
        """The filter that a caller's arguments describe."""
        if not isinstance(metadata, Mapping | None):
            raise InvalidInput(f"metadata must be a mapping, not {type(metadata).__name__}.")
        start = None if since is None else timestamp_argument("since", since)
        end = None if until is None else timestamp_argument("until", until)
        if start and end and start > end:
            raise InvalidInput("since is later than until, so nothing could match. Swap them.")
        return cls(kinds=_kinds(kinds), metadata=as_json(metadata or {}), since=start, until=end)

    def admits(self, record: Record) -> bool:
        return (
            (self.kinds is None or record.kind in self.kinds)
            and self.admits_time(record.valid_from)
            and self.admits_metadata(record.metadata)
        )

    def admits_time(self, moment: datetime) -> bool:
        """`since` is included and `until` is not, so that adjacent periods do not overlap."""
        is_late_enough = self.since is None or moment >= self.since
        return is_late_enough and (self.until is None or moment < self.until)

    def admits_metadata(self, metadata: Mapping[str, Any]) -> bool:
        """Whether each wanted key is there, with the same value."""
        return all(
            key in metadata and _is_same(metadata[key], value)
            for key, value in self.metadata.items()
        )


def _kinds(given: object) -> frozenset[str] | None:
    if given is None:
        return None
    names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not (kinds := frozenset(text_argument("A kind", name) for name in names)):
        raise InvalidInput("kinds is empty, so nothing could match. Leave it out to get all.")
    return kinds


def _is_same(one: object, other: object) -> bool:
    return one == other and isinstance(one, bool) == isinstance(
        other, bool
    )  # JSON's 1 is not true.
