"""What Keepwell asks of a language model, and the ways in which a request fails."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from keepwell.domain.errors import Unavailable

MAX_REPLY_BYTES = 1_000_000
TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)|maximum context", re.I)

Shape = TypeVar("Shape", bound=BaseModel)


class BadReply(Unavailable):
    """The model is there, but this request was too long for it or its reply is of no use."""


def timed_out(who: str) -> Unavailable:
    return Unavailable(f"{who} did not answer in time. Check it, or raise KEEPWELL_LLM_TIMEOUT.")


class LanguageModel(Protocol):
    def complete(self, instructions: str, data: str, schema: dict[str, Any]) -> str:
        """The model's whole reply, which it is asked to fit to the JSON `schema`.

        Raises `BadReply` if a smaller request may do better, and otherwise `Unavailable`.
        """


@dataclass(frozen=True, slots=True)
class Completion:
    """A reply, and the tokens that its provider counted. They are 0 if it did not say."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0


class CountingModel(ABC):
    """A `LanguageModel` that also tells what each request took."""

    @abstractmethod
    def answer(self, instructions: str, data: str, schema: dict[str, Any]) -> Completion:
        """Like `complete`, with the token counts."""

    def complete(self, instructions: str, data: str, schema: dict[str, Any]) -> str:
        return self.answer(instructions, data, schema).text


def completion_of(
    model: LanguageModel, instructions: str, data: str, schema: dict[str, Any]
) -> Completion:
    """Any model's reply, with the token counts if it has them."""
    if isinstance(model, CountingModel):
        return model.answer(instructions, data, schema)
    return Completion(model.complete(instructions, data, schema))


def tokens_in(usage: object, *names: str) -> int:
    """The sum of the named counts in a provider's `usage` object."""
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int) and count > 0)


def parsed(reply: str, shape: type[Shape]) -> Shape:
    """The JSON object in `reply`, which models wrap in thoughts, code fences and pleasantries."""
    answer = reply.partition("</think>")[2] if reply.lstrip().startswith("<think>") else reply
    try:
        return shape.model_validate_json(
            answer[answer.find("{") : answer.rfind("}") + 1].encode(errors="replace")
        )
    except ValidationError:
        raise BadReply("The model's reply is not the JSON that was asked for.") from None
