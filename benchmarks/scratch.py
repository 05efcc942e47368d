"""An embedded store that lasts for one benchmark."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer


@contextmanager
def scratch_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kw-", dir="/tmp") as folder:
        Path(folder).chmod(0o711)  # Under root, PostgreSQL runs as another account.
        home = Path(folder, "home")
        try:
            yield home
        finally:
            EmbeddedServer(Home(home)).stop()


@contextmanager
def scratch_store() -> Iterator[keepwell.Store]:
    with scratch_home() as home, keepwell.connect(home=home) as store:
        yield store
