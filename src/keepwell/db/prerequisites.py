"""What a database and its owner must offer Keepwell. Each refusal says what is missing."""

import psycopg

from keepwell.db.transaction import Connection
from keepwell.domain.errors import AccessDenied, InvalidInput, Unavailable

_STANDING = """
WITH schema AS (SELECT oid, nspowner FROM pg_namespace WHERE nspname = 'keepwell'),
tables AS (SELECT relname, relowner FROM pg_class WHERE relnamespace = (SELECT oid FROM schema))
SELECT
    pg_get_userbyid(coalesce(made.relowner, me.oid)) AS owner,
    pg_has_role(coalesce(made.relowner, me.oid), 'USAGE') AS is_owner,
    coalesce(
        (SELECT has_schema_privilege(oid, 'CREATE') FROM schema),
        has_database_privilege(current_database(), 'CREATE')
    ) AS may_create,
    made.relowner IS NULL AND EXISTS (TABLE tables) AS is_taken
FROM pg_roles me LEFT JOIN tables made ON made.relname = 'migrations'
WHERE me.rolname = current_user
"""
_VECTOR_SCHEMA = """
SELECT nspname AS name, has_schema_privilege(n.oid, 'USAGE') AS is_usable
FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'
"""


def check_server(connection: Connection) -> None:
    if connection.info.server_version < 150_000:
        raise Unavailable("This server is older than PostgreSQL 15. Upgrade it, or use another.")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise InvalidInput(
            f"This database's encoding is {encoding}. Use one made with ENCODING 'UTF8'."
        )


def stores_owner(connection: Connection) -> str:
    """The role that owns the store, or is about to. Raises unless this login can act as it."""
    [standing] = connection.execute(_STANDING)
    login = connection.info.user
    if not standing["is_owner"]:
        raise AccessDenied(
            f"The store's owner is {standing['owner']!r}, not {login!r}. Give that login's URL."
        )
    if not standing["may_create"]:
        raise AccessDenied(
            f"The login {login!r} cannot make the schema keepwell, or tables in it."
            " Give the URL of the database's owner, with the right CREATEROLE."
        )
    if standing["is_taken"]:
        raise InvalidInput(
            "The schema keepwell holds tables that are not Keepwell's. Rename it, or use another"
            " database."
        )
    return str(standing["owner"])


def vector_schema(owner: Connection) -> str:
    """Where pgvector is. It is added if it is missing and this login may."""
    if not owner.execute(_VECTOR_SCHEMA).fetchone():
        try:
            owner.execute("CREATE EXTENSION vector")
        except (psycopg.errors.InsufficientPrivilege, psycopg.NotSupportedError) as error:
            raise AccessDenied(
                "This login cannot add pgvector. Install it on the server, have a superuser run"
                " CREATE EXTENSION vector in this database, then try again."
            ) from error
    [schema] = owner.execute(_VECTOR_SCHEMA)
    if not schema["is_usable"]:
        raise AccessDenied(
            f"pgvector is in the schema {schema['name']!r}, which the owner may not use."
            " Have a superuser grant the owner USAGE on it."
        )
    return str(schema["name"])
