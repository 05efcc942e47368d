"""From what the user names to the encoder that a store uses."""

import logging
import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from keepwell.domain.embedding import Floats, unit
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.inference.encoder import Encoder, TextRefused
from keepwell.inference.endpoint import EndpointEncoder
from keepwell.inference.onnx import DEFAULT_MODEL, OnnxEncoder, Pooling

EncoderChoice: TypeAlias = Encoder | str | os.PathLike[str] | None

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+\.onnx))?")
_POOLINGS: tuple[Pooling, ...] = ("mean", "cls")
_REST_SECONDS = 30

log = logging.getLogger(__name__)


def choose_encoder(choice: EncoderChoice) -> Encoder:
    """An `Encoder`, or one for a Hugging Face name, a folder or `URL#model`."""
    if choice is None:
        choice = os.environ.get("KEEPWELL_ENCODER") or DEFAULT_MODEL
    if isinstance(choice, str | os.PathLike):
        return _CheckedEncoder(_named(choice))
    if not {"identity", "encode", "encode_query"} <= set(dir(choice)):
        raise InvalidInput(
            "encoder takes a model's name, a folder, a URL, or an object with identity, encode"
            f" and encode_query, not a {type(choice).__name__}."
        )
    return _CheckedEncoder(choice)


def _named(choice: str | os.PathLike[str]) -> Encoder:
    if not isinstance(choice, str):
        return OnnxEncoder(Path(choice).expanduser().resolve())
    if not choice.strip():
        raise InvalidInput("encoder is empty. Name a model, or leave it out.")
    if choice.startswith(("http://", "https://")):
        url, _, model = choice.partition("#")
        if not model:
            raise InvalidInput("The encoder's URL names no model. End it with #MODEL.")
        return EndpointEncoder(url, model)
    pooling = next((one for one in _POOLINGS if choice.endswith(f"#{one}")), None)
    model = choice.removesuffix(f"#{pooling}")
    if (name := _HUB_NAME.fullmatch(model)) and not Path(model).is_dir():
        return OnnxEncoder(name[1], name[2], pooling=pooling)
    return OnnxEncoder(Path(model).expanduser().resolve(), pooling=pooling)


class _CheckedEncoder:
    """Checks an encoder's vectors, and rests one that failed, so that not every call waits."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._failure = (0.0, "")

    @property
    def identity(self) -> str:
        return self._encoder.identity

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._checked(lambda: self._encoder.encode(texts), (len(texts),))

    def encode_query(self, query: str) -> Floats:
        return self._checked(lambda: self._encoder.encode_query(query), ())

    def _checked(self, encode: Callable[[], Floats], rows: tuple[int, ...]) -> Floats:
        rests_until, cause = self._failure
        if time.monotonic() < rests_until:
            raise Unavailable(cause)
        try:
            vectors = np.asarray(encode(), np.float32)
        except TextRefused as error:
            log.warning("%s That text is found by its words alone.", error)
            raise
        except Unavailable as error:
            self._failure = (time.monotonic() + _REST_SECONDS, str(error))
            log.warning(
                "%s Until then recall is lexical: by words alone. Writes are kept, and"
                " `keepwell reindex` adds their vectors later.",
                error,
            )
            raise
        if vectors.shape[:-1] != rows or not vectors.ndim or not np.isfinite(vectors).all():
            raise InvalidInput(f"The encoder {self.identity} must give one finite vector a text.")
        return unit(vectors)
