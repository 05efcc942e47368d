"""Sentence encoders that run on the CPU through onnxruntime."""

import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from keepwell.domain.embedding import Floats
from keepwell.domain.errors import Unavailable

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_WEIGHTS = "onnx/model_quantized.onnx"

_MAX_TOKENS = 256
_MAX_CHARS = 20 * _MAX_TOKENS
_loading = threading.Lock()

log = logging.getLogger(__name__)


class OnnxEncoder:
    """A mean-pooled model from Hugging Face, downloaded by name and loaded on first use."""

    def __init__(self, model: str = DEFAULT_MODEL, weights: str = DEFAULT_WEIGHTS) -> None:
        self._model = model
        self._weights = weights

    @property
    def identity(self) -> str:
        return f"{self._model}/{self._weights}"

    def encode(self, texts: Sequence[str]) -> Floats:
        # An int8 model scales each batch as a whole, so a text's vector would depend on its
        # company. One text to a thread is as fast, and gives the same vector every time.
        if len(texts) == 1:
            return self.encode_query(texts[0])[None]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
            return np.stack(list(threads.map(self.encode_query, texts)))

    def encode_query(self, query: str) -> Floats:
        with _loading:
            tokenizer, session, inputs = _load(self._model, self._weights)
        ids = np.array([tokenizer.encode(query[:_MAX_CHARS]).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = session.run(None, {name: feed[name] for name in inputs})[0][0]
        vector: Floats = tokens.sum(axis=0)
        return vector / np.float32(np.linalg.norm(vector))


@cache
def _load(model: str, weights: str) -> tuple[Any, Any, list[str]]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    import tokenizers

    onnxruntime.disable_telemetry_events()
    tokenizer = tokenizers.Tokenizer.from_file(_fetch(model, "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        _fetch(model, weights), options, providers=["CPUExecutionProvider"]
    )
    return tokenizer.compile(), session, [given.name for given in session.get_inputs()]


def _fetch(model: str, filename: str) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, filename), str):
        return cached
    log.info("Downloading %s of %s. This happens once.", filename, model)
    try:
        return str(hf_hub_download(model, filename))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise Unavailable(
            f"Could not download {model} from huggingface.co ({type(error).__name__})."
            " Check the network, or set HF_HOME to a cache that holds it."
        ) from error
