"""Connecting to a store."""

import os
from dataclasses import replace
from typing import Self

from keepwell.db.database import Database
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.transaction import Access, Caller
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import AccessDenied, InvalidInput
from keepwell.domain.scope import handle_scope
from keepwell.domain.text import storable
from keepwell.domain.tokens import TokenCounter, estimate_tokens
from keepwell.handles.base import KeyHandle, Resources
from keepwell.handles.keys import Keys, Roles
from keepwell.inference.encoder import Encoder
from keepwell.inference.onnx import OnnxEncoder
from keepwell.memory import Memory
from keepwell.recall.cache import IndexCache


class Store(KeyHandle):
    """One tenant's memory, under one API key. `connect` gives one."""

    def scope(self, **labels: str) -> Memory:
        """The handle for a `user`, with any of the other labels. A blank label raises."""
        return Memory(self._resources, Access(self._caller, handle_scope(labels)))

    def narrowed(self, role: str) -> Self:
        """This store with only those of its rights that `role` has too. It cannot be widened."""
        if self._caller.narrow_to not in (None, role):
            raise AccessDenied(f"This store is already narrowed to {self._caller.narrow_to!r}.")
        caller = replace(self._caller, narrow_to=text_argument("role", role))
        return type(self)(self._resources, caller)

    def with_key(self, api_key: str) -> Self:
        """The same connections and caches under another key, which is checked now."""
        store = type(self)(self._resources, Caller(storable(api_key)))
        with store._begin():
            return store

    @property
    def keys(self) -> Keys:
        return Keys(self._resources, self._caller)

    @property
    def roles(self) -> Roles:
        return Roles(self._resources, self._caller)

    def close(self) -> None:
        """Close the connections. An embedded server stays up for other processes."""
        self._resources.database.close()
        self._resources.indexes.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    url: str | None = None,
    *,
    api_key: str | None = None,
    home: str | os.PathLike[str] | None = None,
    encoder: Encoder | None = None,
    count_tokens: TokenCounter = estimate_tokens,
) -> Store:
    """Open the PostgreSQL at `url`, or else the embedded store in `home`, starting it if need be.

    `KEEPWELL_URL`, `KEEPWELL_API_KEY` and `KEEPWELL_HOME` stand in for arguments left out.
    """
    if url is not None and home is not None:
        raise InvalidInput("Give either a url or a home, not both.")
    if url is None and home is None:
        url = os.environ.get("KEEPWELL_URL") or None
    if api_key is None:
        api_key = os.environ.get("KEEPWELL_API_KEY") or None

    if url is None:
        server = EmbeddedServer(Home(home))
        api_key = server.api_key() if api_key is None else api_key
        database = Database(server.url, prepare=True)
    else:
        address = text_argument("url", url, limit=10_000)
        database = Database(lambda: address)
    try:
        if api_key is None:
            raise AccessDenied("A database URL needs a key. Pass api_key, or set KEEPWELL_API_KEY.")
        encoder = encoder or OnnxEncoder()
        resources = Resources(database, encoder, IndexCache(encoder.identity), count_tokens)
        return Store(resources, Caller(api_key)).with_key(api_key)
    except BaseException:
        database.close()
        raise
