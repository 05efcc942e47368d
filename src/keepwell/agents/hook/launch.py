"""Starting a home's service, at most once however many hooks try."""

import fcntl
import socket
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

from keepwell.agents.hook import environment
from keepwell.agents.hook.paths import LOCK, LOG, SOCKET, hooks_folder

_MAX_LOG_BYTES = 1_000_000
_EXIT_SECONDS = 10


def launch(home: str) -> bool:
    """Start the service unless one holds the lock. Says whether it did.

    The service inherits the lock and the listening socket. So there is no moment at which a
    second could start, and the kernel frees the lock however the first one ends.
    """
    folder = Path(hooks_folder(home))
    with (folder / LOCK).open("ab") as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        folder.chmod(0o700)
        (folder / SOCKET).unlink(missing_ok=True)
        with chdir(folder):
            listener.bind(SOCKET)
        (folder / SOCKET).chmod(0o600)
        listener.listen(128)
        with (folder / LOG).open("ab") as log:
            if log.tell() > _MAX_LOG_BYTES:
                log.truncate(0)
            subprocess.Popen(
                [sys.executable, "-P", "-m", "keepwell.agents.service", str(listener.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env={**environment.effective(home), "KEEPWELL_HOME": home},
                pass_fds=[lock.fileno(), listener.fileno()],
                start_new_session=True,
            )
    return True


def relaunch(home: str) -> None:
    """Replace a service that may have older code or settings. It exits when its socket is gone."""
    Path(hooks_folder(home), SOCKET).unlink(missing_ok=True)
    deadline = time.monotonic() + _EXIT_SECONDS
    while not launch(home) and time.monotonic() < deadline:
        if Path(hooks_folder(home), SOCKET).exists():  # A hook has started the new one.
            return
        time.sleep(0.05)
