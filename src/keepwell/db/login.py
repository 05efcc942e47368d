"""Opening a connection, and refusing a login that row-level security would not bind."""

from typing import Any

import psycopg
from psycopg.rows import dict_row

from keepwell.db.errors import translated
from keepwell.db.migrate import RUNTIME_ROLE, check_up_to_date
from keepwell.db.transaction import Connection
from keepwell.domain.errors import AccessDenied, InvalidInput, Unavailable

# A login can become any role that it is a member of, so each of those counts.
_STANDING = """
SELECT
    to_regnamespace('keepwell') IS NOT NULL AS installed,
    bool_or(r.rolname = %s) AS runtime,
    bool_or(
        r.rolsuper OR r.rolbypassrls OR r.rolcreaterole OR r.rolreplication
        OR r.rolname IN ('pg_read_server_files', 'pg_execute_server_program')
        OR r.oid IN (SELECT nspowner FROM pg_namespace WHERE nspname = 'keepwell')
        OR r.oid IN (SELECT relowner FROM pg_class WHERE relnamespace = to_regnamespace('keepwell'))
    ) AS unbound
FROM pg_roles r WHERE pg_has_role(session_user, r.oid, 'MEMBER')
"""
# A server that vanishes without closing is given up after a minute. The kernel would wait hours.
_TIME_LIMITS = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_FIX = "Run `keepwell db init OWNER_URL` and use the URL that it prints."


def connection_options(url: str) -> dict[str, Any]:
    """What every connection is made with. The URL's own settings come first."""
    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        # The driver's message would repeat the URL, password and all.
        raise InvalidInput(
            "The database URL cannot be read. Write it as postgresql://user:password@host/name."
        ) from None
    defaults: dict[str, object] = dict(_TIME_LIMITS)
    if "," in str(given.get("host")):  # The first that answers may be a standby.
        defaults["target_session_attrs"] = "read-write"
    unset = {name: value for name, value in defaults.items() if name not in given}
    return {"row_factory": dict_row, "prepare_threshold": None, "client_encoding": "UTF8", **unset}


def open_connection(url: str) -> Connection:
    """One connection in autocommit mode."""
    with translated():
        return Connection.connect(url, autocommit=True, **connection_options(url))


def check_runtime_login(connection: Connection) -> None:
    """Raise unless this login is bound by row-level security and the schema is this release's."""
    [standing] = connection.execute(_STANDING, [RUNTIME_ROLE])
    if standing["unbound"]:
        raise AccessDenied(
            f"The login {connection.info.user!r} can bypass row-level security. {_FIX}"
        )
    if not standing["installed"]:
        raise Unavailable(f"This database has no Keepwell schema. {_FIX}")
    if not standing["runtime"]:
        raise AccessDenied(f"The login {connection.info.user!r} has no access to Keepwell. {_FIX}")
    check_up_to_date(connection)
