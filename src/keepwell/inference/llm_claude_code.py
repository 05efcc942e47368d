"""A model behind Claude Code in headless mode, with tools, hooks and saved history off."""

import json
import os
from functools import cached_property
from typing import Any

from keepwell.domain.errors import Unavailable
from keepwell.inference.llm import TOO_LONG, BadReply, Completion, CountingModel, tokens_in
from keepwell.inference.program import Program, ProgramResult
from keepwell.secrets import mask

DEFAULT_MODEL = "haiku"

# Not --bare, which loses the sign-in. The user's settings are read for their gateway or cloud.
_CONFINED = [
    "--print",
    "--output-format=json",
    "--safe-mode",
    "--setting-sources=user",
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--effort=low",
]
_SETTINGS = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in the prompt sends that file.
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",  # Or it retries a wrong key in silence, for minutes.
    "MAX_STRUCTURED_OUTPUT_RETRIES": "1",
    "CLAUDECODE": None,  # Inherited through a hook, it would mark this as a nested conversation.
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeCodeModel(CountingModel):
    """Runs `claude --print` once for each request, under the user's own sign-in."""

    def __init__(
        self, model: str | None = None, *, program: str = "claude", timeout: float = 120
    ) -> None:
        self._program = Program(program, timeout)
        self._model = model or DEFAULT_MODEL

    def answer(self, instructions: str, data: str, schema: dict[str, Any]) -> Completion:
        arguments = [
            *_CONFINED,
            f"--model={self._model}",
            f"--system-prompt={instructions}",
            f"--json-schema={json.dumps(schema)}",
        ]
        result = _result(self._program.run(arguments, data, settings=self._settings))
        status, said = result.get("api_error_status"), str(result.get("result") or "")
        # `subtype` says "success" even then.
        if result.get("is_error") and "structured_output" not in str(result.get("subtype")):
            raise _failure(status, said)
        structured, usage = result.get("structured_output"), result.get("usage")
        return Completion(
            said if structured is None else json.dumps(structured),
            tokens_in(usage, *_INPUT_COUNTS),
            tokens_in(usage, "output_tokens"),
        )

    @cached_property
    def _settings(self) -> dict[str, str | None]:
        """An inherited API key would override the sign-in, and be billed by the token."""
        keyless = {**_SETTINGS, "ANTHROPIC_API_KEY": None}
        if not os.environ.get("ANTHROPIC_API_KEY"):
            return keyless
        is_signed_in = self._program.run(["auth", "status"], settings=keyless).status == 0
        return keyless if is_signed_in else _SETTINGS


def _result(ran: ProgramResult) -> dict[str, Any]:
    try:
        printed = json.loads(ran.output)
    except ValueError:
        printed = None
    # With "verbose" in the user's settings, every message is printed and the result comes last.
    result = printed[-1] if isinstance(printed, list) and printed else printed
    if isinstance(result, dict):
        return result
    if "unknown option" in ran.errors:
        raise Unavailable(
            "This version of Claude Code cannot be run without tools and hooks, so nothing was"
            " sent. Update it with `claude update`."
        )
    raise Unavailable(
        f"Claude Code ended with status {ran.status} and no result. Try `claude -p hi` by hand."
    )


def _failure(status: object, said: str) -> Unavailable:
    if status == 413 or TOO_LONG.search(said):
        return BadReply("The request is too long for the model.")
    if status in (401, 403) or "/login" in said:
        return Unavailable("Claude Code is not signed in. Run `claude auth login`.")
    if status == 429:
        return Unavailable("Claude Code has reached a usage limit. Wait for it to reset.")
    if status == 404:
        return Unavailable("Claude Code has no such model. Name another with --model.")
    cause = f"status {status}" if status else mask(said)[:200]
    return Unavailable(f"Claude Code got no answer from its model ({cause}). Try again later.")
