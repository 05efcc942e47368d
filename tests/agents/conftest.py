"""Real agents in a scratch home, with an empty environment and a made-up key.

`make test-agents` runs these tests, in a network namespace that has only loopback.
"""

import os
import socket
import subprocess
import sys
from unittest import mock

import pytest
from huggingface_hub.constants import HF_HOME

from keepwell.db.embedded.home import cache_folder

from . import programs, runners
from .scripted_model import ScriptedModel


@pytest.fixture(scope="session", autouse=True)
def _only_loopback_and_pinned_programs():
    if not all(programs.bin_folder(name).is_dir() for name in programs.NPM_PACKAGES):
        pytest.exit("Run these tests with `make test-agents`, which installs the programs.", 2)
    if [name for _, name in socket.if_nameindex() if name.startswith(("en", "eth", "wl"))]:
        pytest.exit("Run these tests with `make test-agents`, which takes the network away.", 2)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def agent_home(tmp_path):
    """The scratch HOME. For the test, this process's environment is replaced by a bare one."""
    home = tmp_path / "home"
    home.mkdir()
    installed = [*programs.CONDA_PACKAGES, *programs.NPM_PACKAGES]
    folders = map(programs.bin_folder, installed)
    bare = {
        "HOME": str(home),
        "PATH": os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"]),
        "HF_HOME": HF_HOME,
        "HF_HUB_OFFLINE": "1",
        "DO_NOT_TRACK": "1",
        "KEEPWELL_CACHE": str(cache_folder()),
        **{name: value for name, value in os.environ.items() if name.startswith("KEEPWELL_")},
    }
    with mock.patch.dict(os.environ, bare, clear=True):
        yield home


@pytest.fixture
def claude_home(agent_home, model):
    """Points `claude` at the scripted model, and gives its configuration folder."""
    runners.claude_code(agent_home, model.url, None)
    return agent_home / ".claude"


@pytest.fixture
def codex_home(agent_home, model):
    """Points `codex` at the scripted model, and gives its configuration folder."""
    runners.codex(agent_home, model.url, None)
    return agent_home / ".codex"


@pytest.fixture
def project(tmp_path):
    subprocess.run(["git", "init", "-q", folder := tmp_path / "kite"], check=True)
    return folder


@pytest.fixture
def cli(agent_home, homes, project):
    """Runs `keepwell` in the project, on a new embedded store."""
    os.environ.update(KEEPWELL_HOME=str(homes / "home"), KEEPWELL_USER="ana")
    os.environ["KEEPWELL_HOOK_WAIT"] = "30"  # The agents leave a small machine little time.

    def run(*arguments, check=True):
        command = [sys.executable, "-m", "keepwell", *arguments]
        done = subprocess.run(
            command, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    yield run
    run("stop")
