"""Running an application until the process is told to stop."""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import active_children

import uvicorn
from starlette.types import ASGIApp

from keepwell.connecting import connect
from keepwell.db.embedded.companions import registered_if_embedded
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.http.workers import run_workers
from keepwell.store import Store

_GRACE_SECONDS = 2
_KEEP_ALIVE_SECONDS = 75  # Longer than clients and proxies keep theirs, so that they close first.


@contextmanager
def served_store(*, read_source_files: bool = False) -> Iterator[Store]:
    """The store that the environment names. If it is embedded, `keepwell stop` ends us too.

    `read_source_files` is for a console on its user's own machine. The API never reads one.
    """
    url = os.environ.get("KEEPWELL_URL", "")
    if url.lower().startswith(("http://", "https://")):
        raise InvalidInput("KEEPWELL_URL names another server. Set it to a database, or unset it.")
    with connect(read_source_files=read_source_files) as store, registered_if_embedded():
        yield store


def serve(
    app: ASGIApp,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    on_ready: Callable[[str], object] = lambda url: None,
    workers: int = 1,
) -> None:
    """Serve from the main thread until SIGTERM or SIGINT. `on_ready` is told the URL."""
    with _listen(host, port) as listener:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, _leave)  # uvicorn calls this once it has shut down.
        on_ready(_url_of(listener))
        if workers == 1:
            _server(app).run([listener])
        else:
            run_workers(lambda: _server(app).run([listener]), workers)


@contextmanager
def in_background(app: ASGIApp) -> Iterator[str]:
    """Serve on a free loopback port for the block, which is given the URL."""
    server = _server(app)
    with _listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield _url_of(listener)
        finally:
            server.should_exit = True
            thread.join()


def _server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ws="none",
        log_config=None,
        access_log=False,  # It would hold URLs, and those hold the console's searches.
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on {host} port {port}: {error.strerror}. Change --port or --host."
        ) from error
    # Connections inherit this. Without it, a body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _leave(*_: object) -> None:
    """Unwind and exit, without waiting long for a thread that is stuck in the database."""
    grace = _GRACE_SECONDS * (3 if active_children() else 1)  # Each worker may take two of these.
    last_resort = threading.Timer(grace, os._exit, [0])
    last_resort.daemon = True
    last_resort.start()
    raise SystemExit(0)
