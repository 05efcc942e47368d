"""Reading a transcript in two passes: one finds abandoned branches, the next reads the rest."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from keepwell.formats.items import Event, Item, PassedOver, Problem


def read_standing(
    values: Callable[[], Iterable[Item | Problem]],
    read: Callable[[Iterable[Item]], Iterator[Event]],
    find_abandoned: Callable[[Iterable[Item]], set[int]] | None,
) -> Iterator[Event]:
    """What `read` makes of the items that stood, with the others reported in their order."""
    abandoned = set()
    if find_abandoned:
        abandoned = find_abandoned(value for value in values() if isinstance(value, Item))
    aside: deque[Event] = deque()

    def standing() -> Iterator[Item]:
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
