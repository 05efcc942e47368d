"""What a judge costs."""

from dataclasses import dataclass

from keepwell.domain.text import count


@dataclass(frozen=True, slots=True, kw_only=True)
class TokenUsage:
    """What a judge was sent and wrote: its provider's counts, or else an estimate.

    Attributes:
        requests: How many requests were made.
        input_tokens: The tokens sent, instructions included.
        output_tokens: The tokens of the replies.
    """

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )

    def __str__(self) -> str:
        sent, written = self.input_tokens, self.output_tokens
        return f"{count(self.requests, 'request')}, {sent:,} tokens in and {written:,} out"
