"""What Keepwell needs of an embedding model."""

import re
from collections.abc import Sequence
from typing import Protocol

from keepwell.domain.embedding import Floats
from keepwell.domain.errors import Unavailable

_E5 = re.compile(r"\be5\b", re.IGNORECASE)


class Encoder(Protocol):
    """Turns text into unit vectors. It raises `Unavailable` if its model cannot be reached."""

    @property
    def identity(self) -> str:
        """Stored with every vector. Vectors of two identities are never compared."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """One row for each text.

        Args:
            texts: The passages to be stored.
        """

    def encode_query(self, query: str) -> Floats:
        """The vector of a query, for which some models want a prefix.

        Args:
            query: What is searched for.
        """


class TextRefused(Unavailable):
    """The model works, but would not take this text. Other callers can go on using it."""


def prefixes_for(model: str) -> tuple[str, str]:
    """What the model of this name was trained to see before a query, and before a passage."""
    return ("query: ", "passage: ") if _E5.search(model) else ("", "")
