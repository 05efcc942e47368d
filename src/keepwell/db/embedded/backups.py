"""Backups of the embedded store, in the custom format of PostgreSQL's own `pg_dump`.

`pg_restore` does not notice every cut, so a checksum follows the dump. It reads past that.
"""

import hashlib
import os
import subprocess
from pathlib import Path
from typing import IO

import psycopg
from filelock import FileLock
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from keepwell.db.embedded.account import Account
from keepwell.db.embedded.binaries import find_binaries
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.errors import translated
from keepwell.db.keys import key_hash
from keepwell.db.login import open_connection
from keepwell.db.migrate import migrate
from keepwell.db.transaction import Connection
from keepwell.domain.archive import Restored
from keepwell.domain.errors import InvalidInput, Unavailable

_MAGIC = b"PGDMP"
_CHECKSUM_BYTES = 32
_SWAP_ATTEMPTS = 5
# The counters have gone back, so cached indexes must load afresh. A transaction id from another
# cluster could recur in this one, and would then hide a change.
_RENEW_SCOPES = "UPDATE keepwell.scopes SET generation = gen_random_uuid(), changed_by = NULL"
_POLICIES = "SELECT tenant_id, version, md5(settings::text) AS digest FROM keepwell.policies"
_REISSUE_POLICY = """
WITH reissued AS (
    INSERT INTO keepwell.policies (tenant_id, version, source, settings)
    SELECT tenant_id, greatest(version, %(version)s) + 1, source, settings
    FROM keepwell.policies JOIN keepwell.tenants USING (tenant_id)
    WHERE tenant_id = %(tenant)s AND version = policy_version RETURNING tenant_id, version
)
UPDATE keepwell.tenants t SET policy_version = version FROM reissued r
WHERE t.tenant_id = r.tenant_id
"""
_ADMIT_KEY = """
INSERT INTO keepwell.api_keys (tenant_id, hash, role, name) VALUES (%s, %s, 'admin', 'home key')
ON CONFLICT DO NOTHING
"""
_USER_MARKS = """
SELECT user_label, keepwell.lineage_tombstone(unnest(lineage)) AS hash FROM keepwell.scopes
"""
_SWAP = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'keepwell';
ALTER DATABASE keepwell RENAME TO keepwell_spare;
ALTER DATABASE keepwell_restored RENAME TO keepwell
"""


def dump(server: EmbeddedServer, file: IO[bytes]) -> None:
    if fault := run_client(server, "pg_dump", "keepwell", "--format=custom", stdout=file):
        raise Unavailable(f"The backup failed ({fault}). Fix that and try again.")
    file.write(_checksum(file, file.seek(0, os.SEEK_END)))


def restore(server: EmbeddedServer, path: Path, *, replace: bool) -> Restored:
    """Load the backup beside the store, and swap the two only once it has proved whole."""
    _check_is_backup(path)
    url = server.owner_url()
    with (
        FileLock(server.home.path / "restore.lock", mode=0o600),
        open_connection(make_conninfo(url, dbname="postgres")) as cluster,
        translated(),
    ):
        with open_connection(url) as live:
            if not replace and live.execute("SELECT FROM keepwell.scopes LIMIT 1").rowcount:
                raise InvalidInput(
                    f"{server.home.path} holds memory, which the backup would replace."
                    " Pass --replace, or set KEEPWELL_HOME to a new folder."
                )
        _drop_spares(cluster)
        try:
            cluster.execute("CREATE DATABASE keepwell_restored TEMPLATE template0")
            restored = _load(server, path)
            _swap(cluster)
        finally:
            _drop_spares(cluster)
    return restored


def run_client(
    server: EmbeddedServer,
    program: str,
    database: str,
    *arguments: str,
    stdout: IO[bytes] | None = None,
) -> str | None:
    """Run one of PostgreSQL's programs as the owner. Returns its complaint if it fails."""
    settings = conninfo_to_dict(server.owner_url(), dbname=database)
    # Any account can read a command line, so the password goes by the environment.
    environment = {"PATH": os.defpath, "PGPASSWORD": str(settings.pop("password"))}
    command = find_binaries(Account.for_data(server.home.data)) / program
    if not command.is_file():
        raise Unavailable(f"{command} is missing. Install PostgreSQL's client programs there.")
    result = subprocess.run(
        [command, "--no-password", f"--dbname={make_conninfo('', **settings)}", *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=stdout or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    # Only the first line, since those after it can quote a row.
    complaint = result.stderr.decode(errors="replace").partition("\n")[0]
    return (complaint or f"{program} ended with {result.returncode}") if result.returncode else None


def _check_is_backup(path: Path) -> None:
    try:
        with path.open("rb") as file:
            is_backup = file.read(len(_MAGIC)) == _MAGIC
            size = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
            is_whole = is_backup and _checksum(file, size) == file.read()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not is_backup:
        raise InvalidInput(f"{path} is not a backup. For an export, use `keepwell import`.")
    if not is_whole:
        raise InvalidInput(f"{path} is cut off or altered. The store is as it was. Copy it again.")


def _checksum(file: IO[bytes], size: int) -> bytes:
    """The hash of the first `size` bytes. It leaves the file's position after them."""
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(min(2**20, max(size - file.tell(), 0))):
        digest.update(chunk)
    return digest.digest()


def _load(server: EmbeddedServer, path: Path) -> Restored:
    options = ("--single-transaction", "--no-owner", str(path.resolve()))
    if fault := run_client(server, "pg_restore", "keepwell_restored", *options):
        raise InvalidInput(f"{path} cannot be restored ({fault}). The store is as it was.")
    url, key = server.owner_url(), server.api_key()
    with (
        open_connection(url) as live,
        open_connection(make_conninfo(url, dbname="keepwell_restored")) as copy,
    ):
        if not copy.execute("SELECT WHERE to_regclass('keepwell.scopes') IS NOT NULL").rowcount:
            raise InvalidInput(f"{path} is a backup of something else. The store is as it was.")
        migrations = migrate(copy)
        copy.execute(_RENEW_SCOPES)
        copy.execute(_ADMIT_KEY, [int(key.split("_")[1]), key_hash(key)])
        _outnumber_policies(live, copy)
        copy.execute("ANALYZE")
        return Restored(migrations=migrations, erased_since=_erased_since(live, copy))


def _outnumber_policies(live: Connection, copy: Connection) -> None:
    """Processes cache a policy by its version, so no number may come to mean another policy."""
    kept, known = copy.execute(_POLICIES).fetchall(), live.execute(_POLICIES).fetchall()
    for tenant in {row["tenant_id"] for row in known if row not in kept}:
        latest = max(row["version"] for row in known if row["tenant_id"] == tenant)
        copy.execute(_REISSUE_POLICY, {"tenant": tenant, "version": latest})


def _erased_since(live: Connection, copy: Connection) -> list[str]:
    users = {row["hash"]: row["user_label"] for row in copy.execute(_USER_MARKS)}
    buried = live.execute("SELECT hash FROM keepwell.tombstones WHERE hash = ANY (%s)", [[*users]])
    return sorted({users[row["hash"]] for row in buried})


def _swap(cluster: Connection) -> None:
    for _ in range(_SWAP_ATTEMPTS):
        try:
            with cluster.transaction():
                cluster.execute(_SWAP)
        except psycopg.errors.ObjectInUse:  # A client connected again before the rename.
            continue
        return
    raise Unavailable("The store is too busy to be replaced. Run `keepwell stop`, then try again.")


def _drop_spares(cluster: Connection) -> None:
    cluster.execute("DROP DATABASE IF EXISTS keepwell_restored WITH (FORCE)")
    cluster.execute("DROP DATABASE IF EXISTS keepwell_spare WITH (FORCE)")
