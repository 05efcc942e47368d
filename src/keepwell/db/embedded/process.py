"""Creating, starting and stopping the server of a home. Callers hold the home's lock."""

import os
import shutil
import signal
import stat
import subprocess
import threading
import time
from pathlib import Path

import psutil

from keepwell.db.embedded.account import Account
from keepwell.db.embedded.binaries import find_binaries, last_line, major_version
from keepwell.db.embedded.home import Home, private_opener
from keepwell.domain.errors import Unavailable

OWNER = "keepwell_owner"
PORT = 5432  # Only names the socket file.

_PATIENCE_SECONDS = 120
_LEAST_FREE_BYTES = 2**20
_SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_permissions": "0700",
    "jit": "off",
    "timezone": "UTC",
    # Statements and error details can hold keys and users' text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def is_ready(home: Home) -> bool:
    """Whether the home's server is up and takes connections."""
    return _server(home) is not None and _pid_file(home)[7:8] == ["ready"]


def create(home: Home, account: Account, owner_password: str) -> None:
    """Make the data folder under another name first, so that it is either whole or absent."""
    binaries = find_binaries(account)
    draft = home.path / "data.new"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(0o700)
    password_file = draft / "password"
    password_file.write_text(owner_password)
    account.give(password_file)
    account.give(draft)
    command = [str(binaries / "initdb"), f"--pgdata={draft / 'data'}", f"--username={OWNER}"]
    command += [f"--pwfile={password_file}", "--auth=scram-sha-256", "--encoding=UTF8"]
    command += ["--no-instructions", "--locale=C"]
    if int(major_version(binaries)) >= 17:
        command += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", **account.process_options()
    )
    if result.returncode == 0:
        (draft / "data").rename(home.data)
    shutil.rmtree(draft)
    if result.returncode != 0:
        raise Unavailable(f"initdb failed in {home.path}: {last_line(result.stderr)}")


def start(home: Home, account: Account) -> None:
    """Start the server, or wait for one that is on its way up or down."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    child: subprocess.Popen[bytes] | None = None
    while not is_ready(home):
        if time.monotonic() > deadline:
            raise Unavailable(f"PostgreSQL did not start in time. See {home.log}.")
        if child is not None and child.returncode is not None:
            cause = _why_it_ended(home, child.returncode)
            # After a kill -9, the old server's children take a moment to notice.
            if "still in use" not in cause:
                raise Unavailable(f"PostgreSQL did not start: {cause}. See {home.log}.")
            time.sleep(0.2)
            child = None
        if child is None and _server(home) is None:
            child = _spawn(home, account)
        time.sleep(0.02)


def _why_it_ended(home: Home, status: int) -> str:
    # A full disk has no room for the log either.
    if (free := shutil.disk_usage(home.data).free) < _LEAST_FREE_BYTES:
        return f"the disk that holds {home.path} is full ({free // 1024} KB left). Free some space"
    output = home.log.read_text(errors="replace").strip().splitlines()
    errors = [line for line in output if "FATAL" in line or "PANIC" in line]
    return (errors or output or [f"it ended with status {status}"])[-1]


def stop(home: Home) -> bool:
    """End the server and wait until it has gone. Says whether there was one."""
    server = _server(home)
    if server is None:
        return False
    server.send_signal(signal.SIGINT)  # PostgreSQL's fast shutdown.
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_alive(server):
        if time.monotonic() > deadline:
            raise Unavailable(f"PostgreSQL (process {server.pid}) did not stop. See {home.log}.")
        time.sleep(0.02)
    shutil.rmtree(home.sockets, ignore_errors=True)
    return True


def _spawn(home: Home, account: Account) -> subprocess.Popen[bytes]:
    binaries = find_binaries(account)
    made_by, at_hand = (home.data / "PG_VERSION").read_text().strip(), major_version(binaries)
    if made_by != at_hand:
        raise Unavailable(
            f"{home.path} was made by PostgreSQL {made_by}, but {binaries} holds {at_hand}."
            f" Set KEEPWELL_PG_BIN to the bin folder of PostgreSQL {made_by}."
        )
    _claim_socket_folder(home.sockets, account)
    # No server runs, so these are stale, and the process id in them may be another's by now.
    (home.data / "postmaster.pid").unlink(missing_ok=True)
    (home.sockets / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)
    settings = {**_SETTINGS, "unix_socket_directories": home.sockets}
    command = [str(binaries / "postgres"), "-D", str(home.data)]
    command += [f"--{name}={value}" for name, value in settings.items()]
    with open(home.log, "wb", opener=private_opener) as log:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **account.process_options(),
        )
    threading.Thread(target=child.wait, daemon=True).start()  # Leaves no zombie behind.
    return child


def _claim_socket_folder(folder: Path, account: Account) -> None:
    try:
        folder.mkdir(0o700)
    except FileExistsError:
        status = folder.lstat()
        is_ours = status.st_uid in (account.uid, os.geteuid())
        if not (stat.S_ISDIR(status.st_mode) and is_ours) or status.st_mode & 0o077:
            raise Unavailable(f"{folder} is not private to Keepwell. Remove it.") from None
    account.give(folder)


def _pid_file(home: Home) -> list[str]:
    try:
        text = (home.data / "postmaster.pid").read_text(errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [line.strip() for line in text.splitlines()]


def _server(home: Home) -> psutil.Process | None:
    """The process that the pid file names, if it really is this home's server."""
    try:
        process = psutil.Process(int(_pid_file(home)[0]))
        is_ours = str(home.data) in process.cmdline() and process.name() == "postgres"
    except (IndexError, ValueError, psutil.Error):
        return None
    return process if is_ours and _is_alive(process) else None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
