"""What has changed since a page was drawn, for the page that says why its form did nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from keepwell.console.submission import Outdated
from keepwell.console.visit import Visit
from keepwell.domain.block import BlockRevision
from keepwell.domain.governance import Mention
from keepwell.domain.record import Revision

_MOST_SHOWN = 30


@dataclass(frozen=True, slots=True)
class Difference:
    """`subject` is None if it has been erased. With no `revisions`, the page did not show it."""

    subject: Mention | None
    revisions: Sequence[Revision | BlockRevision] = ()


def differences(visit: Visit, outdated: Outdated) -> dict[str, Any]:
    """The values with which any page shows them."""
    every = [*outdated.changed, *outdated.unseen]
    found = visit.browser.mentions(every[:_MOST_SHOWN])
    shown = [
        _difference(visit, found.get(id), outdated.changed.get(id)) for id in every[:_MOST_SHOWN]
    ]
    return {"status": HTTPStatus.CONFLICT, "differences": shown, "different": len(every)}


def _difference(visit: Visit, subject: Mention | None, seen: int | None) -> Difference:
    if subject is None or seen is None:
        return Difference(subject)
    history = (visit.memory.blocks if subject.block else visit.memory).history(subject.id)
    return Difference(subject, [revision for revision in history if revision.number > seen])
