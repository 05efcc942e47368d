"""Remake docs/images/console.png from examples/: .venv/bin/python scripts/screenshot.py"""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import keepwell
from keepwell.console import one_time_link
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.http import create_app, in_background
from keepwell.ingest import ingest

ROOT = Path(__file__).resolve().parent.parent


def fill(store):
    """The example conversations, and what three agents still believe from before the rename."""
    kite = {"user": "ana", "project": "kite"}
    claude, codex, openclaw = (
        store.scope(**kite, agent=agent) for agent in ("claude-code", "codex", "openclaw")
    )
    claude.remember(
        "Run the Heron test suite before every push.",
        kind="instruction",
        pinned=True,
        valid_from="2026-03-02T09:20:00Z",
    )
    openclaw.blocks.create("release", "Heron ships after Bo’s review and a restore test.")
    codex.propose("Never rename the heron database without downtime.", kind="instruction")
    ingest(store, ROOT / "examples", kite)
    store.scope(**kite).consolidate()


def photograph(link, target):
    chromium = shutil.which(os.environ.get("KEEPWELL_CHROMIUM", "chromium"))
    if chromium is None:
        raise SystemExit("Install Chromium, or name it in KEEPWELL_CHROMIUM.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        tab = browser.new_page(viewport={"width": 1200, "height": 755}, device_scale_factor=1.25)
        tab.goto(link)
        tab.screenshot(path=target)


def main():
    with tempfile.TemporaryDirectory(prefix="keepwell-", dir="/tmp") as folder:
        Path(folder).chmod(0o711)  # Under root, PostgreSQL runs as another account.
        server = EmbeddedServer(Home(Path(folder) / "home"))
        try:
            with keepwell.connect(home=server.home.path, api_key=server.api_key()) as store:
                fill(store)
                app = create_app(store)
                with in_background(app) as url:
                    link = url + one_time_link(app, server.api_key(), "ana")
                    photograph(link, ROOT / "docs/images/console.png")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
