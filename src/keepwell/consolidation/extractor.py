"""What an application, or an LLM, implements in order to pick statements out of turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from keepwell.domain.turn import Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A statement worth keeping. `text` makes sense alone; `quote` is exactly as in the turn."""

    kind: str
    text: str
    quote: str
    turn: Turn


class Extractor(Protocol):
    """Its candidates are checked against their turns, and are `model-inferred`."""

    def extract(self, turns: Sequence[Turn]) -> Iterable[Candidate]:
        """The candidates in some user and assistant turns of one session, given oldest first.

        Raising `Unavailable` leaves these turns for the next run.
        """
