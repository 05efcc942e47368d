"""An encoder behind any OpenAI-compatible embeddings endpoint."""

import os
from collections.abc import Sequence

import numpy as np

from keepwell.domain.embedding import Floats, unit
from keepwell.domain.errors import Unavailable
from keepwell.domain.forking import PerProcess
from keepwell.inference.encoder import TextRefused, prefixes_for
from keepwell.inference.openai_client import openai_client
from keepwell.secrets import mask

_BATCH_TEXTS = 64
_MAX_CHARS = 4000
_TIMEOUT_SECONDS = 20
_REFUSALS = (400, 413, 422)  # Servers use each of these for too many texts, or too long a one.


class EndpointEncoder:
    """An embedding model behind an OpenAI-compatible endpoint.

    Args:
        base_url: Such as `https://host/v1`.
        model: The model's name there.
        api_key: The endpoint's key. Default: `KEEPWELL_ENCODER_API_KEY`.
    """

    def __init__(self, base_url: str, model: str, *, api_key: str | None = None) -> None:
        url = base_url.rstrip("/").removesuffix("/embeddings")
        key = api_key or os.environ.get("KEEPWELL_ENCODER_API_KEY")
        self._model = model
        self._query_prefix, self._text_prefix = prefixes_for(model)
        self._batch_texts = _BATCH_TEXTS
        self._client = PerProcess(lambda: openai_client(url, key, _TIMEOUT_SECONDS, retries=1))

    @property
    def identity(self) -> str:
        """The model alone, since it gives the same vectors at any address."""
        return f"endpoint:{self._model}"

    def encode(self, texts: Sequence[str]) -> Floats:
        """A batch that is refused is halved, and the size that worked is kept for next time."""
        size, done, parts = self._batch_texts, 0, []
        while batch := texts[done : done + size]:
            try:
                parts.append(self._ask(self._text_prefix, batch))
                done += len(batch)
            except TextRefused:
                if len(batch) == 1:
                    raise
                size = len(batch) // 2
        self._batch_texts = size
        return np.concatenate(parts)

    def encode_query(self, query: str) -> Floats:
        vector: Floats = self._ask(self._query_prefix, [mask(query[: 5 * _MAX_CHARS])])[0]
        return vector

    def _ask(self, prefix: str, texts: Sequence[str]) -> Floats:
        import openai

        try:
            reply = self._client.get().embeddings.create(
                model=self._model,
                # A blank text, such as a passage of spaces, would have the whole batch refused.
                input=[prefix + (text.strip()[:_MAX_CHARS] or ".") for text in texts],
                encoding_format="float",
            )
            rows = sorted(reply.data, key=lambda row: row.index or 0)
            vectors = np.array([row.embedding for row in rows], np.float32)
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            # The error's own text is left out, since a server may quote the request in it.
            kind = TextRefused if getattr(error, "status_code", None) in _REFUSALS else Unavailable
            raise kind(self._failure(type(error).__name__)) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise Unavailable(self._failure("not one vector for each text"))
        return unit(vectors)

    def _failure(self, cause: str) -> str:
        return (
            f"The embeddings endpoint gave no vectors from {self._model} ({cause})."
            " Check its URL, the model's name and KEEPWELL_ENCODER_API_KEY."
        )
