"""Applying the numbered files in `migrations/`, as the owner."""

from importlib.resources import files
from importlib.resources.abc import Traversable

import psycopg
from psycopg import sql

from keepwell.db import prerequisites
from keepwell.db.citus import setup as citus
from keepwell.db.queue_schema import install_queue
from keepwell.db.transaction import Connection
from keepwell.domain.errors import AccessDenied, Unavailable

RUNTIME_ROLE = "keepwell_runtime"

# IF NOT EXISTS would ask for the right to create even what is there.
_PREPARE = """
DO $$ BEGIN
    IF to_regnamespace('keepwell') IS NULL THEN CREATE SCHEMA keepwell; END IF;
END $$;
CREATE TABLE IF NOT EXISTS keepwell.migrations (
    version integer PRIMARY KEY, name text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now()
)
"""


class OtherRelease(Unavailable):
    """The store's migrations are not this release's."""


def shipped_migrations() -> dict[int, Traversable]:
    """This release's migrations by number, in order."""
    found = files(__package__).joinpath("migrations").iterdir()
    return {
        int(file.name.partition("_")[0]): file
        for file in sorted(found, key=lambda file: file.name)
        if file.name.endswith(".sql")
    }


def migrate(owner: Connection) -> list[str]:
    """Apply what is missing, all or nothing and one process at a time. Returns the names."""
    prerequisites.check_server(owner)
    with owner.transaction():
        owner.execute("SET LOCAL statement_timeout = 0")
        owner.execute("SELECT pg_advisory_xact_lock(hashtext('keepwell'), hashtext('migrate'))")
        [me] = owner.execute("SELECT current_user AS role")
        is_distributed = citus.is_wanted(owner)
        stores_owner = prerequisites.stores_owner(owner)
        _ensure_runtime_role(owner)
        # A table that a superuser added would be closed to the owner's definer functions.
        _become(owner, stores_owner)
        owner.execute(_PREPARE)
        vector_schema = sql.Identifier(prerequisites.vector_schema(owner))
        owner.execute(sql.SQL("SET LOCAL search_path = keepwell, {}").format(vector_schema))
        pending = _pending({row["version"] for row in owner.execute("TABLE migrations")})
        scripts = [file.read_text("utf-8") for file in pending.values()]
        if is_distributed:
            applied = [file for n, file in shipped_migrations().items() if n not in pending]
            citus.migrate(owner, [file.read_text("utf-8") for file in applied], scripts)
        else:
            _apply(owner, scripts)
        for version, file in pending.items():
            owner.execute("INSERT INTO migrations VALUES (%s, %s)", [version, file.name])
        _become(owner, me["role"])
    return [file.name for file in pending.values()]


def _apply(owner: Connection, scripts: list[str]) -> None:
    for script in scripts:
        owner.execute(script)
    install_queue(owner)
    # PostgreSQL lets everyone run a new function; ours are granted one by one.
    owner.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA keepwell FROM PUBLIC")


def check_up_to_date(runtime: Connection) -> None:
    """Raise unless the store has exactly this release's migrations."""
    [row] = runtime.execute("SELECT keepwell.applied_migrations() AS versions")
    if _pending(set(row["versions"])):
        raise OtherRelease(
            "The store is older than this Keepwell. Run `keepwell db init OWNER_URL`."
        )


def _pending(applied: set[int]) -> dict[int, Traversable]:
    shipped = shipped_migrations()
    if unknown := applied - shipped.keys():
        raise OtherRelease(
            f"A newer Keepwell made this store (migration {max(unknown)}). Upgrade Keepwell."
        )
    return {version: file for version, file in shipped.items() if version not in applied}


def _become(connection: Connection, role: str) -> None:
    connection.execute("SELECT set_config('role', %s, true)", [role])


def _ensure_runtime_role(owner: Connection) -> None:
    if owner.execute("SELECT FROM pg_roles WHERE rolname = %s", [RUNTIME_ROLE]).rowcount:
        return
    try:
        owner.execute(f"CREATE ROLE {RUNTIME_ROLE} NOLOGIN")
    except psycopg.errors.InsufficientPrivilege as error:
        raise AccessDenied(
            f"The login {owner.info.user!r} cannot make roles. Have it given CREATEROLE."
        ) from error
