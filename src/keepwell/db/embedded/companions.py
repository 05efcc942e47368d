"""Long-running processes of a home, such as a worker, which `keepwell stop` has to end too."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

import psutil

from keepwell.db.embedded.account import Account
from keepwell.db.embedded.home import Home

_GRACE_SECONDS = 10


@contextmanager
def registered(home: Home) -> Iterator[None]:
    """List this process as one of the home's for the block."""
    folder = home.path / "processes"
    Account.for_data(home.data).make_folders(home.path)
    folder.mkdir(0o700, exist_ok=True)
    entry = folder / str(os.getpid())
    entry.write_text(str(psutil.Process().create_time()))
    try:
        yield
    finally:
        entry.unlink(missing_ok=True)


def registered_if_embedded() -> AbstractContextManager[None]:
    """`registered` for the configured home, unless the settings name another store."""
    return nullcontext() if os.environ.get("KEEPWELL_URL") else registered(Home())


def stop_companions(home: Home) -> int:
    """End the listed processes, and say how many there were."""
    running = []
    for entry in (home.path / "processes").glob("[0-9]*"):
        with suppress(psutil.NoSuchProcess, FileNotFoundError, ValueError):
            process = psutil.Process(int(entry.name))
            # A killed process leaves its entry behind, and its id may be another's by now.
            if abs(process.create_time() - float(entry.read_text())) < 1:
                process.terminate()
                running.append(process)
        entry.unlink(missing_ok=True)
    for straggler in psutil.wait_procs(running, _GRACE_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            straggler.kill()
    return len(running)
