"""The owner's part in setting up a store: the runtime login, a tenant and its first key."""

import secrets
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import InsufficientPrivilege
from psycopg.types.json import Jsonb

from keepwell.db import keys
from keepwell.db.citus.setup import url_of_all_nodes
from keepwell.db.citus.shard_schema import is_cluster
from keepwell.db.errors import translated
from keepwell.db.login import open_connection
from keepwell.db.migrate import RUNTIME_ROLE, migrate
from keepwell.db.transaction import Connection
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import AccessDenied, InvalidInput
from keepwell.domain.policy import DEFAULT_SOURCE, default_policy

RUNTIME_LOGIN = "keepwell_app"


@dataclass(frozen=True, slots=True)
class Provisioned:
    """What `provision` did. A secret is None when it existed already and so cannot be shown."""

    migrations: list[str]
    url: str | None
    api_key: str | None


def provision(
    owner_url: str, *, login: str = RUNTIME_LOGIN, tenant: str = "default", new_key: bool = False
) -> Provisioned:
    """Migrate, then make the runtime login and the tenant if they are missing.

    With `new_key`, a tenant that exists gets another admin key.
    """
    login, tenant = text_argument("login", login, limit=63), text_argument("tenant", tenant)
    with open_connection(owner_url) as owner, translated(), owner.transaction():
        migrations = migrate(owner)
        password = secrets.token_urlsafe(24)
        is_new_login = ensure_login(owner, login, password)
        _admit(owner, login)
        query = "SELECT tenant_id FROM keepwell.tenants WHERE name = %s ORDER BY tenant_id"
        if known := owner.execute(query, [tenant]).fetchone():
            key = add_admin_key(owner, known["tenant_id"], "from db init") if new_key else None
        else:
            key = create_tenant(owner, tenant)
        server = url_of_all_nodes(owner, owner_url) if is_cluster(owner) else owner_url
        url = url_for(server, login, password) if is_new_login else None
        return Provisioned(migrations, url=url, api_key=key)


def _admit(owner: Connection, login: str) -> None:
    """See that the login can reach the store, even in a database that is closed to PUBLIC."""
    if not owner.execute(
        "SELECT WHERE pg_has_role(%s, %s, 'USAGE')", [login, RUNTIME_ROLE]
    ).rowcount:
        raise InvalidInput(
            f"The login {login!r} exists, and is not Keepwell's. Name a new one with --login."
        )
    may_connect = "SELECT WHERE has_database_privilege(%s, current_database(), 'CONNECT')"
    if owner.execute(may_connect, [login]).rowcount:
        return
    [database] = owner.execute("SELECT current_database() AS name")
    owner.execute(
        sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(
            sql.Identifier(database["name"]), sql.Identifier(login)
        )
    )
    if not owner.execute(may_connect, [login]).rowcount:  # PostgreSQL only warns of that.
        raise AccessDenied(
            f"The login {owner.info.user!r} cannot let another connect to this database."
            " Have it granted CONNECT there WITH GRANT OPTION."
        )


def ensure_login(owner: Connection, login: str, password: str) -> bool:
    """Make a login that owns nothing, unless one of that name exists. Says whether it did."""
    if owner.execute("SELECT FROM pg_roles WHERE rolname = %s", [login]).rowcount:
        return False
    # Hashed here, so that a server that logs statements never sees the password.
    verifier = owner.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256")
    create = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {} IN ROLE {}").format(
        sql.Identifier(login), verifier.decode(), sql.Identifier(RUNTIME_ROLE)
    )
    try:
        owner.execute(create)
    except InsufficientPrivilege as error:
        raise AccessDenied(
            f"The login {owner.info.user!r} cannot make the runtime login. It needs CREATEROLE,"
            f" and if another owner has a store on this server, GRANT {RUNTIME_ROLE} to it"
            " WITH ADMIN OPTION."
        ) from error
    return True


def create_tenant(owner: Connection, name: str) -> str:
    """Make a tenant with the shipped roles and the default policy. Returns its first admin key."""
    settings = Jsonb(default_policy().model_dump(mode="json"))
    [row] = owner.execute(
        "SELECT keepwell.create_tenant(%s, %s, %s) AS tenant", [name, DEFAULT_SOURCE, settings]
    )
    return add_admin_key(owner, row["tenant"])


def add_admin_key(owner: Connection, tenant: int, name: str = "first key") -> str:
    """Give a tenant a key when there is no other key to make one with."""
    key = keys.new_key(tenant)
    owner.execute(
        "INSERT INTO keepwell.api_keys (tenant_id, hash, role, name) VALUES (%s, %s, 'admin', %s)",
        [tenant, keys.key_hash(key), name],
    )
    return key


def url_for(server: str, login: str, password: str) -> str:
    """The URL of the database that `server` names, under another login."""
    settings = {name: str(value) for name, value in conninfo_to_dict(server).items()}
    other_login = settings.pop("user", "")
    settings.pop("password", None)
    database = quote(settings.pop("dbname", other_login), safe="")
    account = f"{quote(login, safe='')}:{quote(password, safe='')}"
    return f"postgresql://{account}@/{database}?{urlencode(settings, quote_via=quote)}"
