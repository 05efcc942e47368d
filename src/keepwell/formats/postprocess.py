"""The passes that all readers share: leaving out abandoned branches, and checking times."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from keepwell.domain.errors import InvalidInput
from keepwell.domain.timestamps import timestamp_argument
from keepwell.formats.items import Event, JsonEntry, PassedOver, Problem, Said


def read_standing(
    values: Callable[[], Iterable[JsonEntry | Problem]],
    read: Callable[[Iterable[JsonEntry]], Iterator[Event]],
    find_abandoned: Callable[[Iterable[JsonEntry]], set[int]] | None,
) -> Iterator[Event]:
    """What `read` makes of the items that stood, with the others reported in their order."""
    abandoned = set()
    if find_abandoned:
        abandoned = find_abandoned(value for value in values() if isinstance(value, JsonEntry))
    aside: deque[Event] = deque()

    def standing() -> Iterator[JsonEntry]:
        position = 0
        for value in values():
            if isinstance(value, Problem):
                aside.append(value)
                continue
            if position in abandoned:
                aside.append(PassedOver(value.place))
            else:
                yield value
            position += 1

    for event in read(standing()):
        while aside:
            yield aside.popleft()
        yield event
    yield from aside


def with_clear_times(events: Iterable[Event]) -> Iterator[Event]:
    """Give a turn whose time is not clear that of the turn before it.

    The time of reading would let an old statement replace every later one.
    """
    last_session, last_time = "", None
    for event in events:
        if isinstance(event, Said) and (given := event.message.get("timestamp")) not in (None, ""):
            try:
                timestamp_argument("The timestamp", given)
                last_session, last_time = event.session, given
            except InvalidInput as error:
                earlier = last_time if event.session == last_session else None
                kept = "with the time of the turn before" if earlier else "without its time"
                yield Problem(event.place, f"kept {kept}. {error}")
                event = replace(event, message={**event.message, "timestamp": earlier})
        yield event
