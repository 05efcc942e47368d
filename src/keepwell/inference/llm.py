"""What Keepwell asks of a language model, and the ways in which a request fails."""

from typing import Any, Protocol

from keepwell.domain.errors import Unavailable

MAX_REPLY_BYTES = 1_000_000


class BadReply(Unavailable):
    """The model is there, but this request was too long for it or its reply is of no use."""


class LanguageModel(Protocol):
    def complete(self, instructions: str, data: str, schema: dict[str, Any]) -> str:
        """The model's whole reply, which it is asked to fit to the JSON `schema`.

        Raises `BadReply` if a smaller request may do better, and otherwise `Unavailable`.
        """
