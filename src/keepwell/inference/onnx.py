"""Sentence encoders that run on the CPU through onnxruntime."""

import hashlib
import json
import logging
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from keepwell.domain.embedding import Floats, unit
from keepwell.domain.errors import Unavailable
from keepwell.domain.forking import PerProcess, cached_property

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_WEIGHTS = "onnx/model_quantized.onnx"

_USUAL_WEIGHTS = (DEFAULT_WEIGHTS, "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_WANTS_PREFIXES = re.compile(r"\be5\b", re.IGNORECASE)
_MAX_TOKENS = 256
_MAX_CHARS = 20 * _MAX_TOKENS
_loading = PerProcess(threading.Lock)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Model:
    tokenizer: Any
    session: Any
    inputs: list[str]
    pools_first_token: bool


class OnnxEncoder:
    """A model in a folder, or downloaded by its Hugging Face name. It loads on first use."""

    def __init__(self, model: str | Path = DEFAULT_MODEL, weights: str | None = None) -> None:
        self._model = model
        self._weights = weights or (DEFAULT_WEIGHTS if model == DEFAULT_MODEL else None)
        is_e5 = _WANTS_PREFIXES.search(Path(model).name)
        self._query_prefix, self._text_prefix = ("query: ", "passage: ") if is_e5 else ("", "")

    @cached_property
    def identity(self) -> str:
        """A folder is known by its weights, so it may move but not change."""
        if isinstance(self._model, str):
            return "/".join(filter(None, [self._model, self._weights]))
        with Path(_weights_file(self._model, self._weights)).open("rb") as file:
            return f"onnx:{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"

    def encode(self, texts: Sequence[str]) -> Floats:
        # An int8 model scales each batch as a whole, so a text's vector would depend on its
        # company. One text to a thread is as fast, and gives the same vector every time.
        first = self._vector(self._text_prefix + texts[0])  # A model fails to load only once.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
            rest = threads.map(self._vector, [self._text_prefix + text for text in texts[1:]])
            return np.stack([first, *rest])

    def encode_query(self, query: str) -> Floats:
        return self._vector(self._query_prefix + query)

    def _vector(self, text: str) -> Floats:
        with _loading.get():
            model = _load(self._model, self._weights, self.identity)
        ids = np.array([model.tokenizer.encode(text[:_MAX_CHARS]).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = model.session.run(None, {name: feed[name] for name in model.inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if model.pools_first_token else output.sum(axis=0)
        return unit(output)


@cache
def _load(model: str | Path, weights: str | None, identity: str) -> _Model:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    import tokenizers

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # With no threads of its own, a session survives a fork.
    options.log_severity_level = 3
    graph = _weights_file(model, weights)
    vocabulary = _file(model, "tokenizer.json")
    pooling = None if model == DEFAULT_MODEL else _file(model, "1_Pooling/config.json")
    if vocabulary is None:
        raise Unavailable(f"{model} has no tokenizer.json. Add it, or choose another model.")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        settings = json.loads(Path(pooling).read_bytes()) if pooling else {}
    except Exception as error:  # Neither library's errors have a root of their own.
        raise Unavailable(
            f"Could not load {identity} from {graph} ({type(error).__name__}). Fetch it again."
        ) from error
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
    inputs = [given.name for given in session.get_inputs()]
    by_first_token = bool(settings.get("pooling_mode_cls_token"))
    return _Model(tokenizer.compile(), session, inputs, by_first_token)


def _weights_file(model: str | Path, weights: str | None) -> str:
    names = [weights] if weights else _USUAL_WEIGHTS
    for name in names:
        if found := _file(model, name):
            return found
    raise Unavailable(f"{model} has no {' or '.join(names)}. Check the encoder's name or folder.")


def _file(model: str | Path, filename: str) -> str | None:
    """The path of one of a model's files, or None if it has no such file."""
    if isinstance(model, Path):
        return str(model / filename) if (model / filename).is_file() else None
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if (cached := try_to_load_from_cache(model, filename)) is not None:
        return cached if isinstance(cached, str) else None
    log.info("Downloading %s of %s. This happens once.", filename, model)
    try:
        return str(hf_hub_download(model, filename))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise Unavailable(
            f"Could not download {model} from huggingface.co ({type(error).__name__})."
            " Check the name and the network, or set HF_HOME to a cache that holds it."
        ) from error
