"""A model behind a command, which reads a prompt on standard input and prints its reply."""

from collections.abc import Sequence
from typing import Any

from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.inference.program import Program


class CommandModel:
    """Runs `arguments` once for each request, with no shell, in an empty folder."""

    def __init__(self, arguments: Sequence[str], *, timeout: float = 120) -> None:
        if isinstance(arguments, str) or not arguments:
            raise InvalidInput("Give the LLM command as a list: the program, then its arguments.")
        name, *self._arguments = arguments
        self._program = Program(name, timeout)

    def complete(self, instructions: str, data: str, schema: dict[str, Any]) -> str:
        ran = self._program.run(self._arguments, f"{instructions}\n\n{data}\n")
        if ran.status:
            raise Unavailable(
                f"The LLM command {self._program.name!r} ended with status {ran.status}."
                " Run it by hand to see why."
            )
        return ran.output
