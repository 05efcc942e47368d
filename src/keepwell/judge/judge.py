"""Asking a model to judge some turns, and counting what that takes."""

import json
from collections.abc import Callable, Mapping, Sequence

from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Record
from keepwell.domain.tokens import estimate_tokens
from keepwell.domain.usage import TokenUsage
from keepwell.inference.llm import BadReply, Completion, LanguageModel, completion_of, parsed
from keepwell.judge import prompt, rulings
from keepwell.judge.excerpts import SentTurn
from keepwell.judge.ledger import Ledger
from keepwell.judge.rulings import Ruling


class Judge:
    """A model that decides what lasts. Pass it to `consolidate` in place of an extractor.

    Args:
        model: Any object with `complete(instructions, data, schema) -> str`.
        name: What runs and records call this judge.
        ledger: Holds it to a daily cap, and keeps its last fault. Without one there is no cap.
    """

    def __init__(
        self, model: LanguageModel, *, name: str = "a model", ledger: Ledger | None = None
    ) -> None:
        if not callable(getattr(model, "complete", None)):
            raise InvalidInput(
                "A judge's model needs a method complete(instructions, data, schema)."
            )
        self._model = model
        self.name = name
        self.ledger = ledger

    def ask(
        self,
        excerpts: Sequence[SentTurn],
        known: Mapping[str, Record],
        on_usage: Callable[[TokenUsage], None],
    ) -> tuple[list[Ruling], list[str]]:
        """Send one request. Gives the rulings that check out, and why others were dropped."""
        if self.ledger:
            self.ledger.check_cap()
        data = prompt.request(excerpts, known)
        try:
            completion = completion_of(self._model, prompt.INSTRUCTIONS, data, prompt.SCHEMA)
        except BadReply:  # It may have been paid for all the same.
            self._count(Completion(""), data, on_usage)
            raise
        self._count(completion, data, on_usage)
        return rulings.checked(parsed(completion.text, prompt.JudgeReply), excerpts, known)

    def _count(self, reply: Completion, data: str, on_usage: Callable[[TokenUsage], None]) -> None:
        sent = f"{prompt.INSTRUCTIONS} {json.dumps(prompt.SCHEMA)} {data}"
        usage = TokenUsage(
            requests=1,
            input_tokens=reply.input_tokens or estimate_tokens(sent),
            output_tokens=reply.output_tokens or estimate_tokens(reply.text),
        )
        if self.ledger:
            self.ledger.add(usage)
        on_usage(usage)
