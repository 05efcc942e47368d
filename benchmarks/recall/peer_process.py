"""Mem0 and LangGraph's store, driven by JSON lines. Their dependencies conflict with Keepwell's,
so this runs under another Python and imports nothing of Keepwell. It times each call itself."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

FOLDER = tempfile.TemporaryDirectory()
os.environ |= {
    "MEM0_TELEMETRY": "False",
    "MEM0_DIR": FOLDER.name,
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}

from fastembed import SparseTextEmbedding, TextEmbedding  # noqa: E402
from fastembed.common.model_description import ModelSource, PoolingType  # noqa: E402
from langgraph.store.memory import InMemoryStore  # noqa: E402
from mem0 import Memory  # noqa: E402
from mem0.utils.spacy_models import get_nlp_full  # noqa: E402
from spacy.lang.en.stop_words import STOP_WORDS  # noqa: E402

MODEL, WIDTH = "Xenova/all-MiniLM-L6-v2", 384
THREADS = int(os.environ.get("OMP_NUM_THREADS", 0)) or None


class Mem0:
    """Its hybrid search over a local Qdrant, with `infer=False`, so its LLM is never called."""

    def __init__(self):
        if get_nlp_full() is None:
            raise SystemExit("Mem0's hybrid search needs spaCy's en_core_web_sm. Install it.")
        folder = Path(tempfile.mkdtemp(dir=FOLDER.name))
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": WIDTH}
        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": {"model": MODEL}},
                "vector_store": {"provider": "qdrant", "config": store},
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": str(folder / "history.db"),
            }
        )
        # Mem0 drops BM25 if it cannot download a list of stop words, so it is given one.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(folder), stopwords=set(STOP_WORDS)
        )
        self._memory.embedding_model.dense_model = TextEmbedding(MODEL, threads=THREADS)
        self._ids = {}

    def add(self, turns):
        messages = [{"role": turn["role"], "content": turn["text"]} for turn in turns]
        added = self._memory.add(messages, user_id="user", infer=False)["results"]
        self._ids |= {row["id"]: turn["id"] for row, turn in zip(added, turns, strict=True)}

    def search(self, query):
        found = self._memory.search(query, top_k=10, filters={"user_id": "user"}, threshold=0)
        return [self._ids[row["id"]] for row in found["results"]]


class LangGraph:
    """Its `InMemoryStore` with a vector index."""

    def __init__(self):
        model = TextEmbedding(MODEL, threads=THREADS)

        def embed(texts):
            return [vector.tolist() for vector in model.embed(texts)]

        self._store = InMemoryStore(index={"embed": embed, "dims": WIDTH, "fields": ["text"]})

    def add(self, turns):
        for turn in turns:
            self._store.put(("user",), turn["id"], {"text": turn["text"]})

    def search(self, query):
        return [item.key for item in self._store.search(("user",), query=query, limit=10)]


def main():
    replies, sys.stdout = sys.stdout, sys.stderr
    TextEmbedding.add_custom_model(
        MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), WIDTH, "onnx/model_quantized.onnx"
    )
    systems = {}
    for line in sys.stdin:
        name, call, argument = json.loads(line)
        started, result = time.perf_counter(), None
        if call == "reset":
            systems[name] = {"Mem0": Mem0, "LangGraph": LangGraph}[name]()
        else:
            result = getattr(systems[name], call)(argument)
        print(json.dumps([result, time.perf_counter() - started]), file=replies, flush=True)


if __name__ == "__main__":
    main()
