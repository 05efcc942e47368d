"""The real programs under test, at pinned versions. Running this file installs what is missing.

They go into TEST_PROGRAMS, or else Keepwell's cache. No other copy is ever run.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import keepwell
from keepwell.db.embedded.home import Home, cache_folder
from keepwell.db.embedded.server import EmbeddedServer

FOLDER = Path(os.environ.get("TEST_PROGRAMS") or cache_folder() / "test-programs")

NPM_PACKAGES = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "openclaw": ("openclaw", "2026.9.6"),
    "opencode": ("opencode-ai", "1.19.5"),
}
CONDA_PACKAGES = {"llama": "llama.cpp=9222=cpu*", "node": "nodejs=24"}
SMALL_MODEL = FOLDER / "small-model.gguf"


def bin_folder(name):
    return FOLDER / name / ("node_modules/.bin" if name in NPM_PACKAGES else "bin")


def install():
    from .small_model import convert

    for name, spec in CONDA_PACKAGES.items():
        if not bin_folder(name).is_dir():
            channel = ["--channel", "conda-forge", "--override-channels"]
            _run("micromamba", "create", "--yes", "--prefix", FOLDER / name, *channel, spec)
    os.environ["PATH"] = f"{bin_folder('node')}{os.pathsep}{os.environ['PATH']}"
    for name, (package, version) in NPM_PACKAGES.items():
        manifest = FOLDER / name / "node_modules" / package / "package.json"
        if not manifest.exists() or json.loads(manifest.read_text())["version"] != version:
            _run("npm", "install", "--prefix", FOLDER / name, f"{package}@{version}")
    if not SMALL_MODEL.exists():
        convert(SMALL_MODEL)
    _fetch_postgresql_and_the_encoder()


def _fetch_postgresql_and_the_encoder():
    """The tests have no network."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        home = Path(folder, "home")
        try:
            with keepwell.connect(home=home) as store:
                store.scope(user="ana").remember("We release on Tuesdays.")
        finally:
            EmbeddedServer(Home(home)).stop()


def _run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    install()
