"""Real agents in a scratch home, with an empty environment and a made-up key.

`make test-agents` runs these tests, in a network namespace that has only loopback.
"""

import os
import shutil
import socket
from pathlib import Path
from unittest import mock

import pytest
from huggingface_hub.constants import HF_HOME

from keepwell.db.embedded.home import cache_folder

from . import programs
from .scripted_model import ScriptedModel

MADE_UP_KEY = "made-up-key-for-a-scripted-server"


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
    folders = [*map(programs.bin_folder, installed), Path(shutil.which("node")).parent]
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
    folder = agent_home / ".claude"
    folder.mkdir()
    os.environ.update(
        CLAUDE_CONFIG_DIR=str(folder),
        ANTHROPIC_BASE_URL=model.url,
        ANTHROPIC_API_KEY=MADE_UP_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_TELEMETRY="1",
        DISABLE_AUTOUPDATER="1",
        DISABLE_ERROR_REPORTING="1",
    )
    return folder


@pytest.fixture
def codex_home(agent_home, model):
    """Points `codex` at the scripted model, and gives its configuration folder."""
    folder = agent_home / ".codex"
    folder.mkdir()
    (folder / "config.toml").write_text(
        f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "{model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
    )
    os.environ.update(CODEX_HOME=str(folder), SCRIPTED_KEY=MADE_UP_KEY)
    return folder
