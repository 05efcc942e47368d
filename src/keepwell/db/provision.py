"""The owner's part in setting up a store: the runtime login, a tenant and its first key."""

import secrets
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import Jsonb

from keepwell.db.errors import translated
from keepwell.db.keys import key_hash, new_key
from keepwell.db.login import open_connection
from keepwell.db.migrate import RUNTIME_ROLE, migrate
from keepwell.db.transaction import Connection
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import AccessDenied
from keepwell.domain.policy import DEFAULT_SOURCE, default_policy

RUNTIME_LOGIN = "keepwell_app"


@dataclass(frozen=True, slots=True)
class Provisioned:
    """What `provision` did. A secret is None when it existed already and so cannot be shown."""

    migrations: list[str]
    url: str | None
    api_key: str | None


def provision(
    owner_url: str, *, login: str = RUNTIME_LOGIN, tenant: str = "default"
) -> Provisioned:
    """Migrate, then make the runtime login and the tenant if they are missing."""
    login, tenant = text_argument("login", login, limit=63), text_argument("tenant", tenant)
    with open_connection(owner_url) as owner, translated(), owner.transaction():
        _check_may_own(owner)
        migrations = migrate(owner)
        password = secrets.token_urlsafe(24)
        is_new_login = ensure_login(owner, login, password)
        known = owner.execute("SELECT FROM keepwell.tenants WHERE name = %s", [tenant]).rowcount
        return Provisioned(
            migrations,
            url=url_for(owner_url, login, password) if is_new_login else None,
            api_key=None if known else create_tenant(owner, tenant),
        )


def _check_may_own(owner: Connection) -> None:
    [row] = owner.execute(
        "SELECT has_database_privilege(current_database(), 'CREATE')"
        " OR pg_has_role((SELECT nspowner FROM pg_namespace WHERE nspname = 'keepwell'), 'USAGE')"
        " AS may"
    )
    if not row["may"]:
        raise AccessDenied(
            f"The login {owner.info.user!r} cannot make a schema here. Give the URL of the"
            " database's owner, with the right CREATEROLE."
        )


def ensure_login(owner: Connection, login: str, password: str) -> bool:
    """Make a login that owns nothing, unless one of that name exists. Says whether it did."""
    if owner.execute("SELECT FROM pg_roles WHERE rolname = %s", [login]).rowcount:
        return False
    # Hashed here, so that a server that logs statements never sees the password.
    verifier = owner.pgconn.encrypt_password(password.encode(), login.encode(), b"scram-sha-256")
    owner.execute(
        sql.SQL("CREATE ROLE {} LOGIN PASSWORD {} IN ROLE {}").format(
            sql.Identifier(login), verifier.decode(), sql.Identifier(RUNTIME_ROLE)
        )
    )
    return True


def create_tenant(owner: Connection, name: str) -> str:
    """Make a tenant with the shipped roles and the default policy. Returns its first admin key."""
    settings = Jsonb(default_policy().model_dump(mode="json"))
    [row] = owner.execute(
        "SELECT keepwell.create_tenant(%s, %s, %s) AS tenant", [name, DEFAULT_SOURCE, settings]
    )
    return add_admin_key(owner, row["tenant"])


def add_admin_key(owner: Connection, tenant: int) -> str:
    """Give a tenant a key when there is no other key to make one with."""
    key = new_key(tenant)
    owner.execute(
        "INSERT INTO keepwell.api_keys (tenant_id, hash, role, name)"
        " VALUES (%s, %s, 'admin', 'first key')",
        [tenant, key_hash(key)],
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
