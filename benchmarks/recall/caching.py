"""The default encoder with its vectors kept on disk, for the steps that are not timed."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from keepwell.domain.embedding import Floats
from keepwell.inference.onnx import OnnxEncoder

DEFAULT_CACHE = user_cache_path("keepwell") / "benchmark-vectors.db"


class CachingEncoder:
    def __init__(self, file: Path) -> None:
        self._encoder = OnnxEncoder()
        self.identity = self._encoder.identity
        file.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(file, timeout=60, check_same_thread=False)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (hash BLOB PRIMARY KEY, vector BLOB)")
        self._known = dict(self._db.execute("SELECT hash, vector FROM vectors"))

    def encode(self, texts: Sequence[str]) -> Floats:
        hashes = [hashlib.sha256(text.encode()).digest() for text in texts]
        new = {h: text for h, text in zip(hashes, texts, strict=True) if h not in self._known}
        if new:
            vectors = self._encoder.encode(list(new.values()))
            rows = [(h, vector.tobytes()) for h, vector in zip(new, vectors, strict=True)]
            self._known.update(rows)
            with self._db:
                self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        return np.stack([np.frombuffer(self._known[h], np.float32) for h in hashes])

    def encode_query(self, query: str) -> Floats:
        return self.encode([query])[0]
