"""A model behind an OpenAI-compatible endpoint."""

import json
import re
from typing import Any

import openai

from keepwell.domain.errors import Unavailable
from keepwell.domain.forking import PerProcess
from keepwell.inference.llm import BadReply

_MAX_TOKENS = 4096
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|large)|maximum context", re.I)


class EndpointModel:
    """Chat completions at `url`. The client retries time-outs, 429s and 5xx with back-off."""

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 120,
        retries: int = 2,
    ) -> None:
        self._model = model
        self._refused: set[str] = set()
        # All spelled out, or the client would send its OPENAI_* settings to whatever host this is.
        key = api_key or "none"
        headers: dict[str, Any] = {
            "Authorization": f"Bearer {key}",
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
        }
        self._client = PerProcess(
            lambda: openai.OpenAI(
                base_url=url,
                api_key=key,
                default_headers=headers,
                timeout=timeout,
                max_retries=retries,
                # A redirect would take the turns to a host that nobody chose.
                http_client=openai.DefaultHttpxClient(follow_redirects=False),
            )
        )

    def complete(self, instructions: str, data: str, schema: dict[str, Any]) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        try:
            return _content(self._post(messages, schema))
        except openai.APITimeoutError:
            raise Unavailable(
                "The LLM endpoint did not answer in time. Check it, or raise KEEPWELL_LLM_TIMEOUT."
            ) from None
        except openai.APIConnectionError:
            raise Unavailable(
                "The LLM endpoint cannot be reached. Check KEEPWELL_LLM_URL."
            ) from None
        except openai.APIStatusError as error:
            # The body is left out because it can repeat the request or the key.
            raise _failure(error.status_code, error.message) from None

    def _post(self, messages: Any, schema: dict[str, Any]) -> bytes:
        shape = {"name": "reply", "schema": schema, "strict": True}
        wishes: dict[str, Any] = {
            "response_format": {"type": "json_schema", "json_schema": shape},
            "temperature": 0,
            "max_tokens": _MAX_TOKENS,
        }
        while True:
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


def _content(body: bytes) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        content, ending = choice["message"].get("content"), choice.get("finish_reason")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unavailable(
            "The LLM endpoint's answer is no chat completion. Check KEEPWELL_LLM_URL."
        ) from None
    if ending in ("length", "content_filter"):
        raise BadReply("The model's reply was cut off.")
    if not isinstance(content, str):
        raise BadReply("The model's reply holds no text.")
    return content


def _failure(status: int, message: str) -> Unavailable:
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(message)):
        return BadReply("The request is too long for the model.")
    if status == 400 and "content_filter" in message:
        return BadReply("The endpoint's content filter refused the request.")
    if status in (401, 403):
        advice = "Check KEEPWELL_LLM_KEY."
    elif status == 429:
        advice = "Wait for its rate limit, or check your quota."
    elif status >= 500:
        advice = "Check the server, then try again."
    else:
        advice = "Check KEEPWELL_LLM_URL and KEEPWELL_LLM_MODEL."
    return Unavailable(f"The LLM endpoint answered with status {status}. {advice}")
