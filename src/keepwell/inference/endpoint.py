"""An encoder behind any OpenAI-compatible embeddings endpoint."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from keepwell.domain.embedding import Floats, unit
from keepwell.domain.errors import Unavailable
from keepwell.domain.forking import PerProcess
from keepwell.secrets import mask

if TYPE_CHECKING:
    import openai

_BATCH_TEXTS = 64
_MAX_CHARS = 4000
_TIMEOUT_SECONDS = 20


class EndpointEncoder:
    """`model` at `base_url`. The key is `api_key`, or else `KEEPWELL_ENCODER_API_KEY`."""

    def __init__(self, base_url: str, model: str, *, api_key: str | None = None) -> None:
        self._base_url = base_url.rstrip("/").removesuffix("/embeddings")
        self._model = model
        self._api_key = api_key or os.environ.get("KEEPWELL_ENCODER_API_KEY") or "none"
        self._client = PerProcess(self._new_client)

    @property
    def identity(self) -> str:
        """The model alone, since it gives the same vectors at any address."""
        return f"endpoint:{self._model}"

    def encode(self, texts: Sequence[str]) -> Floats:
        starts = range(0, len(texts), _BATCH_TEXTS)
        return np.concatenate([self._ask(texts[at : at + _BATCH_TEXTS]) for at in starts])

    def encode_query(self, query: str) -> Floats:
        vector: Floats = self._ask([mask(query[: 5 * _MAX_CHARS])])[0]
        return vector

    def _new_client(self) -> "openai.OpenAI":
        import openai

        return openai.OpenAI(
            base_url=self._base_url, api_key=self._api_key, timeout=_TIMEOUT_SECONDS, max_retries=1
        )

    def _ask(self, texts: Sequence[str]) -> Floats:
        import openai

        try:
            reply = self._client.get().embeddings.create(
                model=self._model,
                # A blank text, such as a passage of spaces, would have the whole batch refused.
                input=[text.strip()[:_MAX_CHARS] or "." for text in texts],
                encoding_format="float",
            )
            rows = sorted(reply.data, key=lambda row: row.index or 0)
            vectors = np.array([row.embedding for row in rows], np.float32)
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            # The error's own text is left out, since a server may quote the request in it.
            raise self._failed(type(error).__name__) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise self._failed("not one vector for each text")
        return unit(vectors)

    def _failed(self, cause: str) -> Unavailable:
        return Unavailable(
            f"The embeddings endpoint gave no vectors from {self._model} ({cause})."
            " Check its URL, the model's name and KEEPWELL_ENCODER_API_KEY."
        )
