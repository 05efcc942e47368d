"""One real PostgreSQL for each test process, and a tenant of its own for each test."""

import fcntl
import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

import keepwell
from keepwell.agents.hook import environment
from keepwell.agents.hook.paths import LOCK, SOCKET
from keepwell.cli.app import run
from keepwell.db.embedded.companions import stop_companions
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.provision import provision

from servers import citus_cluster

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A developer's own store and models must never be the ones under test.
for name in list(os.environ):
    if name.startswith("KEEPWELL_") and name not in ("KEEPWELL_CACHE", "KEEPWELL_PG_BIN"):
        del os.environ[name]


@contextmanager
def _folder_for_homes():
    # Not under pytest's own folder, which root's stand-in account cannot enter.
    folder = Path(tempfile.mkdtemp(prefix="kw-", dir="/tmp")).resolve()
    folder.chmod(0o711)
    try:
        yield folder
    finally:
        for credentials in list(folder.rglob("credentials.json")):
            stop_companions(Home(credentials.parent))
            EmbeddedServer(Home(credentials.parent)).stop()
        shutil.rmtree(folder)


@pytest.fixture
def homes():
    """A folder for homes of a test's own. Their servers are stopped afterwards."""
    with _folder_for_homes() as folder:
        yield folder


@pytest.fixture(scope="module")
def module_homes():
    with _folder_for_homes() as folder:
        yield folder


def pytest_addoption(parser):
    parser.addoption("--citus", action="store_true", help="put the tests' store on a cluster")


class ClusterServer:
    """A coordinator and two workers, in the place of an embedded server."""

    def __init__(self, home, nodes):
        self.home, self.nodes = home, nodes
        self._url = provision(self.owner_url()).url

    def url(self):
        return self._url

    def owner_url(self):
        return self.nodes[0].owner_url


@pytest.fixture(scope="session")
def server(pytestconfig):
    with _folder_for_homes() as folder:
        if pytestconfig.getoption("citus"):
            with citus_cluster(shards=4) as nodes:
                yield ClusterServer(Home(folder / "home"), nodes)
        else:
            yield EmbeddedServer(Home(folder / "home"))


@pytest.fixture(scope="session")
def new_tenant(server):
    """Makes a tenant and gives its admin key."""
    return lambda: provision(server.owner_url(), tenant=uuid4().hex).api_key


@pytest.fixture
def api_key(new_tenant):
    return new_tenant()


@pytest.fixture
def store(server, api_key):
    where = (
        {"url": server.url()} if isinstance(server, ClusterServer) else {"home": server.home.path}
    )
    with keepwell.connect(**where, api_key=api_key) as store:
        yield store


@pytest.fixture
def mem(store):
    return store.scope(user="ana", project="kite")


@pytest.fixture
def as_role(store):
    """Gives the same store under a new key of some role."""
    return lambda role, **options: store.with_key(store.keys.create(role, **options).api_key)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(server, api_key, monkeypatch, capsys):
    """Runs the command line in this process, as ana, on the tenant of `store`."""
    monkeypatch.setenv("KEEPWELL_HOME", str(server.home.path))
    monkeypatch.setenv("KEEPWELL_API_KEY", api_key)
    monkeypatch.setenv("KEEPWELL_USER", "ana")
    if isinstance(server, ClusterServer):
        monkeypatch.setenv("KEEPWELL_URL", server.url())

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    yield call
    _forget_install(server.home.path / "hooks")


def _forget_install(folder):
    """An install leaves a service with its test's PATH and HOME, which later tests must not get."""
    if (folder / environment.FILE).exists():
        (folder / environment.FILE).unlink()
        (folder / SOCKET).unlink(missing_ok=True)  # This ends it, even if it is still starting.
        with (folder / LOCK).open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
