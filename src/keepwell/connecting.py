"""Connecting to a store."""

import os

from keepwell.admin.home_files import HomeFiles
from keepwell.db.database import Database
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.transaction import Caller
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import AccessDenied, InvalidInput
from keepwell.domain.tokens import TokenCounter, estimate_tokens
from keepwell.handles.base import Resources, Transport
from keepwell.inference.choice import EncoderChoice
from keepwell.store import Store


def connect(
    url: str | None = None,
    *,
    api_key: str | None = None,
    home: str | os.PathLike[str] | None = None,
    encoder: EncoderChoice = None,
    count_tokens: TokenCounter = estimate_tokens,
    read_source_files: bool = True,
) -> Store:
    """Open a store: the embedded one, your own PostgreSQL, or a Keepwell server.

    Args:
        url: A `postgresql://` or `http(s)://` URL. Default: `KEEPWELL_URL`, or the embedded store.
        api_key: The key to act with. Default: `KEEPWELL_API_KEY`, or the embedded store's own.
        home: The embedded store's folder. Default: `KEEPWELL_HOME`, or your user data folder.
        encoder: An `Encoder`, or a name as in `KEEPWELL_ENCODER`. Default: MiniLM on the CPU.
        count_tokens: Counts a text's tokens for budgets, in place of the built-in estimate.
        read_source_files: Whether to hash the files that records cite, and so notice changes.
            A server turns it off, since the paths that clients cite are not its own.
    """
    if url is not None and home is not None:
        raise InvalidInput("Give either a url or a home, not both.")
    if url is None and home is None:
        url = os.environ.get("KEEPWELL_URL") or None
    if api_key is None:
        api_key = os.environ.get("KEEPWELL_API_KEY") or None

    if isinstance(url, str) and url.lower().startswith(("http://", "https://")):
        if encoder is not None or count_tokens is not estimate_tokens:
            raise InvalidInput("A server uses its own encoder and count_tokens. Leave them out.")
        if api_key is None:
            raise AccessDenied("A server needs a key. Pass api_key, or set KEEPWELL_API_KEY.")
        from keepwell.remote.transport import HttpTransport  # The HTTP client is slow to import.

        return _opened(HttpTransport(url), api_key)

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
        files = HomeFiles(Home(home).path) if url is None or read_source_files else None
        resources = Resources.open(database, encoder, count_tokens, read_source_files, files)
    except BaseException:
        database.close()
        raise
    return _opened(resources, api_key)


def _opened(backend: Resources | Transport, api_key: str) -> Store:
    try:
        return Store(backend, Caller(api_key)).with_key(api_key)
    except BaseException:
        backend.close()
        raise
