"""Installing Procrastinate's schema from the library, and keeping up with the library's version.

The queue holds nothing that `job_states` cannot give again. So when the library's schema changes,
in either direction, the queue is built afresh, and none of its migrations has to suit our policies.
"""

import hashlib
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from keepwell.db.transaction import Connection
from keepwell.domain.errors import Unavailable

_INSTALLED = (
    "SELECT obj_description(to_regclass('keepwell.procrastinate_jobs'), 'pg_class') AS digest"
)


def install_queue(owner: Connection) -> None:
    """Build the queue unless it is this library's. For the migration's transaction."""
    if not _is_current(owner):
        owner.execute("CALL drop_queue()")
        owner.execute(queue_script())


def queue_script() -> str:
    """Makes the queue in the first schema of the search path."""
    schema = _schema()
    return f"{schema.decode()};\nCOMMENT ON TABLE procrastinate_jobs IS '{_digest(schema)}'"


def check_queue(runtime: Connection) -> None:
    """Raise unless the store's queue is the one that this process's library expects."""
    if not _is_current(runtime):
        raise Unavailable(
            "The job queue was set up for another version of Procrastinate."
            " Run `keepwell db init OWNER_URL` from this installation."
        )


def _is_current(connection: Connection) -> bool:
    [row] = connection.execute(_INSTALLED)
    return bool(row["digest"] == _digest(_schema()))


def _schema() -> bytes:
    # Found without importing the library, which would slow the start of every command.
    library = find_spec("procrastinate")
    if library is None or library.origin is None:
        raise Unavailable("Procrastinate is not installed. Install Keepwell with its dependencies.")
    theirs = Path(library.origin).parent / "sql" / "schema.sql"
    return theirs.read_bytes() + b"\n" + files(__package__).joinpath("queue_guard.sql").read_bytes()


def _digest(schema: bytes) -> str:
    return hashlib.sha256(schema).hexdigest()
