"""A model behind an OpenAI-compatible endpoint."""

import json
from typing import Any, NamedTuple

import openai

from keepwell.domain.errors import Unavailable
from keepwell.domain.forking import PerProcess
from keepwell.inference.llm import (
    TOO_LONG,
    BadReply,
    Completion,
    CountingModel,
    timed_out,
    tokens_in,
)
from keepwell.inference.openai_client import openai_client

_MAX_TOKENS = 4096


class SettingNames(NamedTuple):
    """What an error tells the user to check."""

    url: str = "KEEPWELL_LLM_URL"
    model: str = "KEEPWELL_LLM_MODEL"
    key: str = "KEEPWELL_LLM_KEY"


class EndpointModel(CountingModel):
    """Chat completions at `url`. The client retries time-outs, 429s and 5xx with back-off."""

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 120,
        retries: int = 2,
        names: SettingNames | None = None,
    ) -> None:
        self._model = model
        self._names = names or SettingNames()
        self._refused: set[str] = set()
        # A redirect would take the turns to a host that nobody chose.
        self._client = PerProcess(
            lambda: openai_client(url, api_key, timeout, retries, follow_redirects=False)
        )

    def answer(self, instructions: str, data: str, schema: dict[str, Any]) -> Completion:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        try:
            return _completion(self._post(messages, schema), self._names)
        except openai.APITimeoutError:
            raise timed_out("The LLM endpoint") from None
        except openai.APIConnectionError:
            raise Unavailable(
                f"The LLM endpoint cannot be reached. Check {self._names.url}."
            ) from None
        except openai.APIStatusError as error:
            # The body is left out because it can repeat the request or the key.
            raise _failure(error.status_code, error.message, self._names) from None

    def _post(self, messages: Any, schema: dict[str, Any]) -> bytes:
        shape = {"name": "reply", "schema": schema, "strict": True}
        wishes: dict[str, Any] = {
            "response_format": {"type": "json_schema", "json_schema": shape},
            "temperature": 0,
        }
        while True:
            # OpenAI's reasoning models refuse the name that most other servers know.
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            wishes[limit] = _MAX_TOKENS
            options = {name: value for name, value in wishes.items() if name not in self._refused}
            try:
                return (
                    self._client.get()
                    .chat.completions.with_raw_response.create(
                        model=self._model, messages=messages, **options
                    )
                    .content
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                # Servers differ in what they take, and name what they refuse.
                refusal = error.message.replace("json_schema", "response_format")
                if not (named := {name for name in options if name in refusal}):
                    raise
                self._refused |= named


def _completion(body: bytes, names: SettingNames) -> Completion:
    try:
        reply = json.loads(body)
        choice, usage = reply["choices"][0], reply.get("usage")
        content, ending = choice["message"].get("content"), choice.get("finish_reason")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unavailable(
            f"The LLM endpoint's answer is no chat completion. Check {names.url}."
        ) from None
    if ending in ("length", "content_filter"):
        raise BadReply("The model's reply was cut off.")
    if not isinstance(content, str):
        raise BadReply("The model's reply holds no text.")
    return Completion(
        content, tokens_in(usage, "prompt_tokens"), tokens_in(usage, "completion_tokens")
    )


def _failure(status: int, message: str, names: SettingNames) -> Unavailable:
    if status == 413 or (status in (400, 422) and TOO_LONG.search(message)):
        return BadReply("The request is too long for the model.")
    if status == 400 and "content_filter" in message:
        return BadReply("The endpoint's content filter refused the request.")
    if status in (401, 403):
        advice = f"Check {names.key}."
    elif status == 429:
        advice = "Wait for its rate limit, or check your quota."
    elif status >= 500:
        advice = "Check the server, then try again."
    else:
        advice = f"Check {names.url} and {names.model}."
    return Unavailable(f"The LLM endpoint answered with status {status}. {advice}")
