"""Connecting an agent to memory, and disconnecting it."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from keepwell.agents.capture.history import HistoryReader
from keepwell.agents.capture.watcher import WatchedTranscripts, follow, unfollow
from keepwell.agents.hook import environment
from keepwell.agents.hook.launch import relaunch
from keepwell.agents.hook.paths import home_path, hooks_folder
from keepwell.agents.hook.spool import store_name, write_private
from keepwell.agents.install.settings import Installed, Setup
from keepwell.agents.marks import Marks
from keepwell.agents.memory_md.managed import ManagedFiles
from keepwell.agents.memory_md.sync import remove
from keepwell.agents.product import Product
from keepwell.consolidation.llm import is_http
from keepwell.db.embedded.account import Account
from keepwell.db.embedded.binaries import find_binaries
from keepwell.db.embedded.home import Home
from keepwell.domain.scope import Scope
from keepwell.domain.text import count
from keepwell.handles.server_support import load_encoder
from keepwell.memory import Memory
from keepwell.store import Store


class Installer:
    """For one store. `scope` has the labels that were spelled out, and so no folder's project."""

    def __init__(self, store: Store, scope: Scope, setup: Setup, *, detects_project: bool) -> None:
        self.done = Installed()
        self._store = store
        self._scope = scope
        self._setup = setup
        self._detects_project = detects_project
        self._folder = Path(hooks_folder(home_path()))

    def add(self, product: Product, *, with_mcp: bool, personal: bool) -> None:
        """Change its settings. What the user must approve is told, and never approved for them."""
        before = product.installed_hooks()
        product.add_hooks(self._setup, self.done)
        if product.installed_hooks() != before:  # An agent may want new hooks trusted anew.
            Marks(self._folder).forget_heard(product.name)
        if with_mcp or product.has_mcp_by_default:
            product.set_mcp_server(self._setup, self.done)
        for path in product.memory_files()[:1]:
            memory = self._store.scope(**self._scope)
            self.done.notes += managed_files().add(memory, path, personal=personal).notes
        has_fired = Marks(self._folder).heard_at(product.name)
        if (folders := product.followed_folders()) and not has_fired:
            follow(self._folder, product.name, self._followed(folders))
        if product.approval:
            self.done.notes.append(product.approval)

    def read_history(self, product: Product) -> None:
        reader = HistoryReader(
            self._store, self._folder, product, self._scope, detects_project=self._detects_project
        )
        for path in product.histories():
            reader.read(path)
        for scope in reader.report.scopes:
            self._store.scope(**scope).consolidate()
        read = count(len(reader.sessions), "conversation")
        turns = count(reader.report.turns.added, "new turn")
        self.done.notes += [*reader.report.warnings, f"Read {read} of {product.title}: {turns}."]

    def start_service(self) -> None:
        """Fetch the encoder and start the service now, so that no conversation waits for them."""
        if not is_http(os.environ.get("KEEPWELL_URL", "")):
            load_encoder(self._store)
        write_private(saved := self._folder / environment.FILE, environment.to_save())
        if os.environ.get("KEEPWELL_API_KEY"):
            self.done.notes.append(f"Your key is in {saved}, which only you can read.")
        relaunch(home_path())

    def _followed(self, folders: list[Path]) -> WatchedTranscripts:
        return WatchedTranscripts(
            folders=[str(folder.absolute()) for folder in folders],
            store=_store_name(),
            scope=dict(self._scope),
            detects_project=self._detects_project,
            since=time.time(),
        )


def fetch_postgresql() -> None:
    """For the embedded store. Of all commands, only `install` downloads it without conda."""
    if not os.environ.get("KEEPWELL_URL"):
        find_binaries(Account.for_data(Home().data), may_download=True)


def uninstall(
    products: list[Product], open_memory: Callable[[], AbstractContextManager[Memory]]
) -> Installed:
    """The store is opened only if a managed file holds edits that would be lost."""
    done, folder = Installed(), Path(home_path(), "hooks")
    for product in products:
        with done.attempt(product.name):
            done.changed += [path for path in product.memory_files() if remove(path, open_memory)]
        with done.attempt(product.name):
            product.set_mcp_server(None, done)
        with done.attempt(product.name):
            product.remove_hooks(done)
        unfollow(folder, product.name)
        Marks(folder).forget_heard(product.name)
    return done


def managed_files() -> ManagedFiles:
    return ManagedFiles(Path(hooks_folder(home_path())), _store_name())


def _store_name() -> str:
    url, api_key = (os.environ.get(f"KEEPWELL_{name}") or None for name in ("URL", "API_KEY"))
    return store_name(url, api_key)
