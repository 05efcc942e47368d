"""PostgreSQL servers on loopback that last for one test or benchmark: standbys and Citus nodes."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg

from keepwell.db.embedded.account import Account
from keepwell.db.embedded.binaries import find_binaries

HOST = "127.0.0.1"
CITUS = {
    "shared_preload_libraries": "citus",
    "citus.enable_statistics_collection": "off",
    "citus.local_hostname": HOST,
    "wal_level": "logical",  # Moves a shard while it is being written to.
}
# The owner is trusted, as Citus's nodes trust one another. Any other login needs its password.
_ACCESS = f"host all,replication owner {HOST}/32 trust\nhost all all {HOST}/32 scram-sha-256\n"


class Server:
    """One server, with a folder and a port of its own."""

    def __init__(self, data: Path, settings: dict[str, object]) -> None:
        with socket.create_server((HOST, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.data = data
        self.owner_url = f"postgresql://owner@{HOST}:{self.port}/postgres"
        self._settings = {"port": self.port, "listen_addresses": HOST, "jit": "off"} | settings
        self._account = Account.for_data(data)
        self._process: subprocess.Popen[bytes] | None = None

    def create(self) -> None:
        self.run("initdb", "--no-sync", "-U", "owner", "-E", "UTF8", "--locale=C", self.data)
        (self.data / "pg_hba.conf").write_text(_ACCESS)
        self.start()

    def follow(self, primary: "Server") -> None:
        """Become a streaming standby of `primary`, from a new copy."""
        shutil.rmtree(self.data, ignore_errors=True)
        copy = ("--write-recovery-conf", "--checkpoint=fast", "--no-sync")
        self.run("pg_basebackup", *copy, "-d", primary.owner_url, "-D", self.data)
        self.start()

    def promote(self) -> None:
        self.sql("SELECT pg_promote()")

    def start(self) -> None:
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        command = self._command("postgres", "-D", self.data, "-k", "", *settings)
        log = self.data.with_suffix(".log")
        with log.open("a") as output:
            self._process = subprocess.Popen(command, stderr=output, **self._options())
        while not self._answers():
            if self._process.poll() is not None:
                raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)

    def kill(self) -> None:
        """End every process of the server at once, as the loss of its machine would."""
        if self._process is None or self._process.poll() is not None:
            return
        self._process.send_signal(signal.SIGSTOP)  # So that it starts no more children.
        for child in psutil.Process(self._process.pid).children():
            child.kill()
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()

    def sql(self, query: str, *values: object) -> list[tuple]:
        with psycopg.connect(self.owner_url, autocommit=True) as owner:
            cursor = owner.execute(query, values or None)
            return cursor.fetchall() if cursor.description else []

    def run(self, program: str, *arguments: object) -> None:
        command = self._command(program, *arguments)
        result = subprocess.run(command, capture_output=True, text=True, **self._options())
        if result.returncode:
            raise RuntimeError(f"{program} failed: {result.stderr}")

    def _answers(self) -> bool:
        try:
            return bool(self.sql("SELECT true"))
        except psycopg.OperationalError:
            return False

    def _command(self, program: str, *arguments: object) -> list[str]:
        return [str(find_binaries(self._account) / program), *map(str, arguments)]

    def _options(self) -> dict:
        # Citus's own connections look for certificates in HOME.
        environment = {"PATH": os.defpath, "LC_ALL": "C", "HOME": str(self.data.parent)}
        return self._account.process_options() | {"env": environment}


@contextmanager
def servers(count: int, settings: dict[str, object] | None = None) -> Iterator[list[Server]]:
    """Servers that have yet to be created. They are stopped and deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="kw-", dir="/tmp") as folder:
        Account.for_data(Path(folder)).give(Path(folder))
        made = [Server(Path(folder, f"node{n}"), settings or {}) for n in range(count)]
        try:
            yield made
        finally:
            for server in made:
                server.stop()


def url_of_all(nodes: list[Server]) -> str:
    """The owner's URL for whichever of `nodes` is the primary."""
    return f"postgresql://owner@{','.join(f'{HOST}:{node.port}' for node in nodes)}/postgres"


@contextmanager
def citus_cluster(workers: int = 2, spares: int = 0, shards: int = 32) -> Iterator[list[Server]]:
    """A coordinator, its workers, and then nodes that have Citus but have not been added."""
    with servers(1 + workers + spares, CITUS | {"citus.shard_count": shards}) as nodes:
        for node in nodes:
            node.create()
            node.sql("CREATE EXTENSION citus")
        nodes[0].sql("SELECT citus_set_coordinator_host(%s, %s)", HOST, nodes[0].port)
        for node in nodes[1 : 1 + workers]:
            nodes[0].sql("SELECT citus_add_node(%s, %s)", HOST, node.port)
        yield nodes


def node_of(nodes: list[Server], tenant: int) -> Server:
    """The worker that holds a tenant."""
    [(port,)] = nodes[0].sql("SELECT port FROM keepwell_cluster.locate(%s)", tenant)
    return next(node for node in nodes if node.port == port)


def move_tenant(nodes: list[Server], tenant: int, mode: str = "auto") -> None:
    """Have Citus move a tenant to the other of the first two workers."""
    source = node_of(nodes, tenant)
    target = next(node for node in nodes[1:] if node is not source)
    nodes[0].sql(
        "SELECT citus_move_shard_placement(shard, host, port, %s, %s, %s)"
        " FROM keepwell_cluster.locate(%s)",
        *(HOST, target.port, mode, tenant),
    )
