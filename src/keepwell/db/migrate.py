"""Applying the numbered files in `migrations/`, as the owner."""

from importlib.resources import files
from importlib.resources.abc import Traversable

import psycopg
from psycopg import sql

from keepwell.db.queue_schema import install_queue
from keepwell.db.transaction import Connection
from keepwell.domain.errors import AccessDenied, Unavailable

RUNTIME_ROLE = "keepwell_runtime"

_PREPARE = f"""
CREATE SCHEMA IF NOT EXISTS keepwell;
CREATE TABLE IF NOT EXISTS keepwell.migrations (
    version integer PRIMARY KEY, name text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now()
);
DO $$ BEGIN
    IF to_regrole('{RUNTIME_ROLE}') IS NULL THEN CREATE ROLE {RUNTIME_ROLE} NOLOGIN; END IF;
END $$;
"""
_VECTOR_SCHEMA = """
SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace
WHERE extname = 'vector'
"""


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
    if owner.info.server_version < 150_000:
        raise Unavailable("This server is older than PostgreSQL 15. Upgrade it, or use another.")
    with owner.transaction():
        owner.execute("SELECT pg_advisory_xact_lock(hashtext('keepwell'), hashtext('migrate'))")
        owner.execute(_PREPARE)
        vector_schema = sql.Identifier(_vector_schema(owner))
        owner.execute(sql.SQL("SET LOCAL search_path = keepwell, {}").format(vector_schema))
        pending = _pending({row["version"] for row in owner.execute("TABLE migrations")})
        for version, file in pending.items():
            owner.execute(file.read_bytes())
            owner.execute("INSERT INTO migrations VALUES (%s, %s)", [version, file.name])
        install_queue(owner)
        # PostgreSQL lets everyone run a new function; ours are granted one by one.
        owner.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA keepwell FROM PUBLIC")
    return [file.name for file in pending.values()]


def check_up_to_date(runtime: Connection) -> None:
    """Raise unless the store has exactly this release's migrations."""
    [row] = runtime.execute("SELECT keepwell.applied_migrations() AS versions")
    if _pending(set(row["versions"])):
        raise Unavailable(
            "The store is older than this Keepwell. Run `keepwell db init OWNER_URL`."
        )


def _pending(applied: set[int]) -> dict[int, Traversable]:
    shipped = shipped_migrations()
    if unknown := applied - shipped.keys():
        raise Unavailable(
            f"A newer Keepwell made this store (migration {max(unknown)}). Upgrade Keepwell."
        )
    return {version: file for version, file in shipped.items() if version not in applied}


def _vector_schema(owner: Connection) -> str:
    if not owner.execute(_VECTOR_SCHEMA).fetchone():
        try:
            owner.execute("CREATE EXTENSION vector")
        except (psycopg.errors.InsufficientPrivilege, psycopg.NotSupportedError) as error:
            raise AccessDenied(
                "This login cannot add pgvector. Install it on the server, have a superuser run"
                " CREATE EXTENSION vector in this database, then try again."
            ) from error
    [row] = owner.execute(_VECTOR_SCHEMA)
    return str(row["nspname"])
