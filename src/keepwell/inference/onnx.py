"""Sentence encoders that run on the CPU through onnxruntime."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from keepwell.domain.embedding import Floats, unit
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.domain.forking import PerProcess, cached_property
from keepwell.inference.encoder import prefixes_for

Pooling: TypeAlias = Literal["mean", "cls"]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_WEIGHTS = "onnx/model_quantized.onnx"
# Stored vectors name the model alone, so its files must never change under them.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_USUAL_WEIGHTS = (DEFAULT_WEIGHTS, "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 256
_MAX_CHARS = 20 * _MAX_TOKENS
_loading = PerProcess(threading.Lock)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Model:
    tokenizer: Any
    session: Any
    inputs: list[str]


class OnnxEncoder:
    """A model in a folder, or downloaded by its Hugging Face name. It loads on first use.

    Args:
        model: A Hugging Face name, or the `Path` of a folder.
        weights: The ONNX file within it. By default, the first of the usual names.
        pooling: How token vectors become one. By default, as its `1_Pooling/config.json` says.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        weights: str | None = None,
        *,
        pooling: Pooling | None = None,
    ) -> None:
        if pooling not in (None, "mean", "cls"):
            raise InvalidInput(f"The encoder's pooling is mean or cls, not {pooling!r}.")
        self._model = model
        self._pooling = pooling
        self._weights = weights or (DEFAULT_WEIGHTS if model == DEFAULT_MODEL else None)
        self._query_prefix, self._text_prefix = prefixes_for(Path(model).name)

    @cached_property
    def identity(self) -> str:
        """A folder is known by its weights, so it may move but not change."""
        pooling = "#cls" if self._pooling == "cls" else ""
        if isinstance(self._model, str):
            return "/".join(filter(None, [self._model, self._weights])) + pooling
        with Path(_weights_file(self._model, self._weights)).open("rb") as file:
            return f"onnx:{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}{pooling}"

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
            output = output[0] if self._pools_first_token else output.sum(axis=0)
        return unit(output)

    @cached_property
    def _pools_first_token(self) -> bool:
        if self._pooling or self._model == DEFAULT_MODEL:
            return self._pooling == "cls"
        if path := _file(self._model, "1_Pooling/config.json"):
            try:
                return bool(json.loads(Path(path).read_bytes()).get("pooling_mode_cls_token"))
            except (ValueError, AttributeError) as error:
                raise Unavailable(f"{path} is not a JSON object. Fetch it again.") from error
        log.warning(
            "%s does not say how to pool its tokens, so their mean is taken. That is wrong for"
            " some models, such as BGE. End the encoder's name with #cls or #mean to choose.",
            self._model,
        )
        return False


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
    if vocabulary is None:
        raise Unavailable(f"{model} has no tokenizer.json. Add it, or choose another model.")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Neither library's errors have a root of their own.
        raise Unavailable(
            f"Could not load {identity} from {graph} ({type(error).__name__}). Fetch it again."
        ) from error
    inputs = [given.name for given in session.get_inputs()]
    return _Model(_truncating(tokenizer), session, inputs)


def _truncating(tokenizer: Any) -> Any:
    """Most libraries still require a `tokenizers` from before 1.0, which changed this interface."""
    if hasattr(tokenizer, "enable_truncation"):
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer
    from tokenizers import Truncation

    tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
    return tokenizer.compile()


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

    revision = DEFAULT_REVISION if model == DEFAULT_MODEL else None
    if (cached := try_to_load_from_cache(model, filename, revision=revision)) is not None:
        return cached if isinstance(cached, str) else None
    log.info("Downloading %s of %s. This happens once.", filename, model)
    try:
        return str(hf_hub_download(model, filename, revision=revision))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise Unavailable(
            f"Could not download {model} from huggingface.co ({type(error).__name__})."
            " Check the name and the network, or set HF_HOME to a cache that holds it."
        ) from error
