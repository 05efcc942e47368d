"""What an application, or an LLM, implements in order to pick statements out of turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from keepwell.domain.turn import Turn


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A statement worth keeping.

    Attributes:
        kind: One of the kinds that the policy allows.
        text: The statement, worded to make sense alone.
        quote: The words that it rests on, exactly as in the turn.
        turn: The turn that holds them.
    """

    kind: str
    text: str
    quote: str
    turn: Turn


class Extractor(Protocol):
    """Its candidates are checked against their turns, and are `model-inferred`."""

    def extract(self, turns: Sequence[Turn]) -> Iterable[Candidate]:
        """The candidates in some turns. Raising `Unavailable` leaves them for the next run.

        Args:
            turns: User and assistant turns of one session, oldest first.
        """
