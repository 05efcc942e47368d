"""Mem0's configuration. Only its language model has a part to play here."""

import logging
import os
from collections.abc import Mapping
from typing import Any

from keepwell.inference.llm_endpoint import EndpointModel
from keepwell.judge.judge import Judge

_log = logging.getLogger("keepwell.adapters")


def judge_in(config: Any) -> Judge | None:
    """The judge for the `llm` of a dict or a `MemoryConfig`. What goes unused is logged."""
    given = config.model_dump(exclude_unset=True) if hasattr(config, "model_dump") else config
    if not isinstance(given, Mapping | None):
        raise ValueError(f"A config is a dict or a MemoryConfig, not a {type(config).__name__}.")
    settings = dict(given or {})
    judge = _judge_for(settings["llm"]) if settings.get("llm") else None
    if unused := settings.keys() - ({"llm"} if judge else set()):
        _log.warning("Keepwell does not use these Mem0 settings: %s.", ", ".join(sorted(unused)))
    return judge


def _judge_for(llm: Mapping[str, Any]) -> Judge | None:
    """None unless the provider speaks OpenAI's protocol, and has what it needs to be reached."""
    provider, options = llm.get("provider", "openai"), llm.get("config") or {}
    url, key, model = (options.get(name) for name in (f"{provider}_base_url", "api_key", "model"))
    if provider == "openai":
        key, model = key or os.environ.get("OPENAI_API_KEY"), model or "gpt-5-mini"
        url = url or os.environ.get("OPENAI_BASE_URL") or (key and "https://api.openai.com/v1")
    elif provider == "ollama":
        url = f"{(url or 'http://localhost:11434').rstrip('/')}/v1"
    elif provider not in ("deepseek", "lmstudio", "vllm", "xai"):
        return None
    return Judge(EndpointModel(url, model, api_key=key), name=model) if url and model else None
