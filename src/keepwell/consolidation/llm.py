"""Extraction by a language model, and the settings that choose one."""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from keepwell.consolidation import llm_prompt
from keepwell.consolidation.extractor import Candidate, Extractor
from keepwell.consolidation.llm_prompt import Passage
from keepwell.domain.errors import InvalidInput
from keepwell.domain.turn import Turn
from keepwell.inference.llm import BadReply, LanguageModel
from keepwell.inference.llm_command import CommandModel


class LlmExtractor:
    """Asks `model` what is worth keeping. Unless it has read every turn, it raises."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def extract(self, turns: Sequence[Turn]) -> list[Candidate]:
        return [found for batch in llm_prompt.batches(turns) for found in self._read(batch)]

    def _read(self, batch: Sequence[Passage]) -> list[Candidate]:
        try:
            return self._ask(batch, llm_prompt.INSTRUCTIONS)
        except BadReply:
            if len(batch) > 1:  # Less to read is less to write, and to get wrong.
                half = len(batch) // 2
                return self._read(batch[:half]) + self._read(batch[half:])
        try:
            return self._ask(batch, llm_prompt.INSTRUCTIONS + llm_prompt.REMINDER)
        except BadReply as error:
            raise BadReply(
                f"{error} The turns wait for the next run. If this recurs, use a stronger model."
            ) from None

    def _ask(self, batch: Sequence[Passage], instructions: str) -> list[Candidate]:
        reply = self._model.complete(instructions, llm_prompt.as_data(batch), llm_prompt.SCHEMA)
        return llm_prompt.candidates(reply, batch)


def configured_extractor(environment: Mapping[str, str] = os.environ) -> Extractor | None:
    """The extractor that the `KEEPWELL_LLM_*` settings name, or None for the built-in one."""
    url, name, key, command, timeout = (
        environment.get(f"KEEPWELL_LLM_{setting}", "").strip()
        for setting in ("URL", "MODEL", "KEY", "COMMAND", "TIMEOUT")
    )
    if url and command:
        raise InvalidInput("KEEPWELL_LLM_URL and KEEPWELL_LLM_COMMAND are both set. Unset one.")
    if command:
        return LlmExtractor(CommandModel(command_words(command), timeout=seconds(timeout)))
    if not (url or name or key):
        return None
    if not (url and name):
        raise InvalidInput(
            "An LLM endpoint needs KEEPWELL_LLM_URL and KEEPWELL_LLM_MODEL. Set both."
        )
    if not is_http(url):
        raise InvalidInput("KEEPWELL_LLM_URL cannot be read. Write it like http://host:8080/v1.")
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("KEEPWELL_LLM_KEY holds a character that no key has. Copy it again.")
    # Here, since the client takes long to load and most runs need none.
    from keepwell.inference.llm_endpoint import EndpointModel

    return LlmExtractor(EndpointModel(url, name, api_key=key, timeout=seconds(timeout)))


def command_words(command: str, setting: str = "KEEPWELL_LLM_COMMAND") -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise InvalidInput(f"{setting} cannot be read ({error}). Check its quotes.") from None


def seconds(setting: str) -> float:
    try:
        value = float(setting or 120)
    except ValueError:
        value = math.nan
    if not 0 < value <= 86_400:
        raise InvalidInput("KEEPWELL_LLM_TIMEOUT is a number of seconds, above 0 and up to 86400.")
    return value


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and url.isprintable()
