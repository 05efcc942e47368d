"""Getting memory out of a store and into another. docs/how-to/export.md gives the rules."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from keepwell.admin import export_file
from keepwell.admin.user_data import export_rows
from keepwell.db.archive import merging, reading
from keepwell.db.citus import archive as on_cluster
from keepwell.db.citus.shard_schema import is_cluster
from keepwell.db.database import Database
from keepwell.db.embedded import backups
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.transaction import Access, Caller, Connection, Transaction
from keepwell.domain.archive import Exported, Imported, Restored
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound
from keepwell.domain.scope import handle_scope
from keepwell.domain.text import storable

StrPath: TypeAlias = str | os.PathLike[str]


def export_store(
    path: StrPath,
    *,
    owner_url: str | None = None,
    home: StrPath | None = None,
    api_key: str | None = None,
) -> Exported:
    """Write every tenant of the embedded store, or of the server at `owner_url`, to one file.

    Args:
        path: The file to write.
        owner_url: The owner's URL for a team's server. Default: `KEEPWELL_OWNER_URL`.
        home: The embedded store's folder. Default: `KEEPWELL_HOME`, or your user data folder.
        api_key: The key to act with. Default: as in `connect`.
    """
    with _as_owner(owner_url, home, api_key) as (owner, _):
        store_rows = on_cluster.store_rows if is_cluster(owner) else reading.store_rows
        return _written(path, None, store_rows(owner))


def export_user(
    path: StrPath,
    user: str,
    *,
    url: str | None = None,
    home: StrPath | None = None,
    api_key: str | None = None,
) -> Exported:
    """Write one user's memory to a file, with a key that may inspect it. No owner is needed.

    Args:
        path: The file to write.
        user: Whose memory.
        url: A PostgreSQL URL. Default: `KEEPWELL_URL`, or the embedded store.
        home: The embedded store's folder. Default: `KEEPWELL_HOME`, or your user data folder.
        api_key: The key to act with. Default: as in `connect`.
    """
    scope = handle_scope({"user": user})
    with _as_runtime(url, home, api_key) as (database, caller):

        def begin(**changes: Any) -> AbstractContextManager[Transaction]:
            return database.transaction(replace(Access(caller, scope), **changes))

        with begin(look_down=True) as tx:
            if not reading.has_memory(tx):
                raise NotFound(f"The user {user!r} has no memory here. Check the name.")
        return _written(path, user, export_rows(begin))


def import_file(
    path: StrPath,
    *,
    user: str | None = None,
    tenant: str | None = None,
    with_settings: bool = False,
    revive: bool = False,
    owner_url: str | None = None,
    home: StrPath | None = None,
    api_key: str | None = None,
) -> Imported:
    """Add an export to a store, all or nothing. Doing it again changes nothing.

    Args:
        path: The export.
        user: Refuse any file but this user's export.
        tenant: Where a single tenant's rows go. Default: the key's tenant.
        with_settings: Let the file's policy, roles and keys replace those of a tenant in use.
        revive: Bring back what has been erased here.
        owner_url: The owner's URL for a team's server. Default: `KEEPWELL_OWNER_URL`.
        home: The embedded store's folder. Default: `KEEPWELL_HOME`, or your user data folder.
        api_key: A key of the tenant to import into. Default: as in `connect`.
    """
    tenant = None if tenant is None else text_argument("tenant", tenant)
    with export_file.opened(Path(path)) as export:
        if user is not None and user != export.user:
            holds = f"the user {export.user!r}" if export.user else "a whole store"
            raise InvalidInput(f"{path} holds {holds}. Name no user, or export {user!r} alone.")
        with _as_owner(owner_url, home, api_key) as (owner, key):
            about_key, merge = reading.about_key, merging.merge
            if is_cluster(owner):
                about_key, merge = on_cluster.about_key, on_cluster.merge
            known = about_key(owner, key) if key else None
            if key and not known and not tenant:
                raise AccessDenied("The API key is not of this store. Unset it, or name a tenant.")
            return merge(
                owner,
                export.rows(),
                migrations=export.migrations,
                user=export.user,
                tenant=tenant,
                usual_tenant=known["tenant"] if known else None,
                with_settings=with_settings,
                revive=revive,
            )


def backup(path: StrPath, *, home: StrPath | None = None) -> None:
    """Copy the embedded store to one file, as it is at one moment. It stays in use meanwhile.

    Args:
        path: The file to write.
        home: The embedded store's folder. Default: `KEEPWELL_HOME`, or your user data folder.
    """
    server = _embedded(home)
    if not server.home.data.exists():
        raise NotFound(f"{server.home.path} holds no store. Check KEEPWELL_HOME.")
    with export_file.private_file(Path(path)) as file:
        backups.dump(server, file)


def restore_backup(
    path: StrPath, *, home: StrPath | None = None, replace: bool = False
) -> Restored:
    """Put a backup in place of the embedded store.

    Args:
        path: A file that `backup` wrote.
        home: The embedded store's folder. Default: `KEEPWELL_HOME`, or your user data folder.
        replace: Go on even if the store holds memory.
    """
    return backups.restore(_embedded(home), Path(path), replace=replace)


def _written(path: StrPath, user: str | None, rows: reading.Rows) -> Exported:
    with closing(rows):
        return Exported(user=user, rows=export_file.write(Path(path), user, rows))


def _embedded(home: StrPath | None) -> EmbeddedServer:
    if home is None and os.environ.get("KEEPWELL_URL"):
        raise InvalidInput(
            "This is for the embedded store, but KEEPWELL_URL is set. Unset it, or use"
            " `keepwell export` or the server's own backups."
        )
    return EmbeddedServer(Home(home))


@contextmanager
def _as_owner(
    url: str | None, home: StrPath | None, api_key: str | None
) -> Iterator[tuple[Connection, str | None]]:
    """The owner's transaction, and the key in use if there is one."""
    url, key = _chosen(url, home, "KEEPWELL_OWNER_URL"), _key(api_key)
    if url is not None:
        with reading.as_owner(url) as owner:
            yield owner, key
        return
    if home is None and os.environ.get("KEEPWELL_URL"):
        raise AccessDenied(
            "On a server this requires the database's owner. Pass --owner-url, or set"
            " KEEPWELL_OWNER_URL. Exporting one user, with --user, requires only a key."
        )
    server = EmbeddedServer(Home(home))
    with reading.as_owner(server.owner_url()) as owner:
        # Whoever was handed a weaker key is not meant to act as the owner.
        if key and not (reading.about_key(owner, key) or {}).get("is_admin"):
            raise AccessDenied("This requires an admin key of this store. Use one, or give no key.")
        yield owner, key or server.api_key()


@contextmanager
def _as_runtime(
    url: str | None, home: StrPath | None, api_key: str | None
) -> Iterator[tuple[Database, Caller]]:
    url, key = _chosen(url, home, "KEEPWELL_URL"), _key(api_key)
    if url is None:
        server = EmbeddedServer(Home(home))
        url, key = server.url(), key or server.api_key()
    if key is None:
        raise AccessDenied("A database URL needs a key. Pass api_key, or set KEEPWELL_API_KEY.")
    database = Database(lambda: url)
    try:
        yield database, Caller(key)
    finally:
        database.close()


def _chosen(url: str | None, home: StrPath | None, setting: str) -> str | None:
    if url is not None and home is not None:
        raise InvalidInput("Give either a URL or a home, not both.")
    if url is None and home is None:
        url = os.environ.get(setting) or None
    if url is None:
        return None
    if text_argument("url", url, limit=10_000).lower().startswith(("http://", "https://")):
        raise InvalidInput("Exports do not pass through a Keepwell server. Use PostgreSQL's URL.")
    return url


def _key(given: str | None) -> str | None:
    if given is None:
        return os.environ.get("KEEPWELL_API_KEY") or None
    return storable(text_argument("api_key", given))
