"""What Keepwell needs of an embedding model."""

from collections.abc import Sequence
from typing import Protocol

from keepwell.domain.embedding import Floats


class Encoder(Protocol):
    """Turns text into unit vectors. It raises `Unavailable` if its model cannot be reached."""

    @property
    def identity(self) -> str:
        """Stored with every vector. Vectors of two identities are never compared."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """One row for each text."""

    def encode_query(self, query: str) -> Floats:
        """The vector of a query, for which some models want a prefix."""
