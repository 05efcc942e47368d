"""The embedded store: started on first use, and shared by every process of its home."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from filelock import FileLock
from psycopg.conninfo import make_conninfo

from keepwell.db.embedded import process
from keepwell.db.embedded.account import Account
from keepwell.db.embedded.home import Credentials, Home
from keepwell.db.errors import translated
from keepwell.db.login import open_connection
from keepwell.db.migrate import migrate
from keepwell.db.provision import RUNTIME_LOGIN, add_admin_key, create_tenant, ensure_login, url_for
from keepwell.domain.errors import Unavailable

_DATABASE = "keepwell"


class EmbeddedServer:
    """The PostgreSQL of one home."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._credentials: Credentials | None = None

    def url(self) -> str:
        """The runtime login's URL. The server is up and migrated when this returns."""
        return self._url(RUNTIME_LOGIN, self._running().runtime_password)

    def owner_url(self) -> str:
        """The owner's URL, which row-level security does not bind."""
        return self._url(process.OWNER, self._running().owner_password)

    def api_key(self) -> str:
        """The home's own admin key."""
        return str(self._running().api_key)

    def stop(self) -> bool:
        """End the server. Says whether it was running."""
        with self._file_errors():
            if not self.home.data.exists():
                return False
            with FileLock(self.home.lock, mode=0o600):
                return process.stop(self.home)

    def _running(self) -> Credentials:
        with self._file_errors():
            if self._credentials is None or not process.is_ready(self.home):
                account = Account.for_data(self.home.data)
                account.check_reach(self.home.path, "KEEPWELL_HOME")
                account.make_folders(self.home.path)
                with FileLock(self.home.lock, mode=0o600):
                    self._credentials = self._set_up(account)
        return self._credentials

    def _set_up(self, account: Account) -> Credentials:
        """Do whatever is still to do. Each step can be repeated, so a crash loses nothing."""
        credentials = self.home.read_credentials()
        if not self.home.data.exists():
            credentials = Credentials()
            self.home.write_credentials(credentials)
            process.create(self.home, account, credentials.owner_password)
        elif credentials is None:
            raise Unavailable(
                f"{self.home.path} has a data folder but no credentials.json."
                " Restore that file, or set KEEPWELL_HOME to another folder."
            )
        process.start(self.home, account)
        if credentials.api_key is None:
            self._create_database(credentials)
        owner_url = self._url(process.OWNER, credentials.owner_password)
        with open_connection(owner_url) as owner, translated():
            migrate(owner)
            if credentials.api_key is None:
                ensure_login(owner, RUNTIME_LOGIN, credentials.runtime_password)
                tenant = owner.execute("SELECT tenant_id FROM keepwell.tenants").fetchone()
                key = (
                    add_admin_key(owner, tenant["tenant_id"])
                    if tenant
                    else create_tenant(owner, "default")
                )
                credentials = replace(credentials, api_key=key)
                self.home.write_credentials(credentials)
        return credentials

    def _create_database(self, credentials: Credentials) -> None:
        url = self._url(process.OWNER, credentials.owner_password, "postgres")
        with open_connection(url) as owner, translated():
            if not owner.execute(
                "SELECT FROM pg_database WHERE datname = %s", [_DATABASE]
            ).rowcount:
                owner.execute(f"CREATE DATABASE {_DATABASE}")

    def _url(self, login: str, password: str, database: str = _DATABASE) -> str:
        server = make_conninfo(host=str(self.home.sockets), port=process.PORT, dbname=database)
        return url_for(server, login, password)

    @contextmanager
    def _file_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"Cannot use {error.filename or self.home.path}: {error.strerror}."
                " Fix that, or set KEEPWELL_HOME to a folder of your own."
            ) from error
