"""The PostgreSQL under a soak, and the ways in which it fails."""

import os
import signal
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import psycopg

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer


class HashingEncoder:
    """A bag of hashed words. A real model would take most of the CPU, and has no part in a race."""

    identity = "hashed-words"

    def encode_query(self, query: str) -> np.ndarray:
        vector = np.full(64, 1e-3, np.float32)
        for word in query.lower().split():
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vector

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return np.stack([self.encode_query(text) for text in texts])


class EmbeddedDatabase:
    """Each of `faults` returns once the database takes connections again."""

    def __init__(self, folder: Path) -> None:
        self._server = EmbeddedServer(Home(folder / "home"))
        self.faults: dict[str, Callable[[], object]] = {
            "postgres": self._kill,
            "connections": self._drop_connections,
        }

    def __enter__(self) -> Self:
        self.api_key = self._server.api_key()
        self.url = self._server.url()
        self.owner_url = self._server.owner_url()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def connect(self) -> keepwell.Store:
        home = self._server.home.path
        return keepwell.connect(home=home, api_key=self.api_key, encoder=HashingEncoder())

    def as_owner(self, query: str) -> int:
        """Run `query`, and count its rows."""
        with psycopg.connect(self.owner_url) as owner:
            return owner.execute(query).rowcount

    def _kill(self) -> None:
        pid = (self._server.home.data / "postmaster.pid").read_text().split()[0]
        os.kill(int(pid), signal.SIGKILL)
        time.sleep(0.5)
        self._server.url()

    def _drop_connections(self) -> None:
        self.as_owner(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'keepwell_app'"
        )
