"""The stores that a home's hooks use: nearly always one, but each hook names its own."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from keepwell.agents.event import Event
from keepwell.agents.hook.client import warning
from keepwell.agents.hook.paths import LOG
from keepwell.agents.hook.spool import store_name
from keepwell.agents.service.handler import HookHandler
from keepwell.connecting import connect
from keepwell.consolidation.llm import is_http
from keepwell.domain.errors import AccessDenied, KeepwellError

Address = tuple[str | None, str | None]

log = logging.getLogger(__name__)


class HandlerRegistry:
    """A handler for each URL and key, opened on first use. No URL means the embedded store."""

    def __init__(self, folder: Path, first: Address) -> None:
        self._folder = folder
        self._opening = {first: threading.Lock()}
        self._open: dict[Address, HookHandler] = {}

    @property
    def are_behind(self) -> bool:
        return any(one.is_behind for one in list(self._open.values()))

    def serve(self, request: dict[str, Any], send: Callable[[dict[str, Any]], None]) -> None:
        """Answer a hook, with a warning if nothing better can be had."""
        try:
            event = Event.of(request)
            if event.moment is None:
                send({"output": {}, "captured": True})
                return
            self._handler((request["url"], request["api_key"])).serve(event, send)
        except ConnectionError:  # The hook has given up, and has spooled the event.
            return
        except KeepwellError as error:
            send({"output": warning(f"this step has no memory. {error}")})
        except Exception:
            log.exception("A hook could not be answered.")
            send({"output": warning(f"this step has no memory. See {self._folder / LOG}.")})

    def catch_up(self) -> None:
        """Open each store that a hook has named, and take in what was spooled for it."""
        for address in list(self._opening):
            try:
                self._handler(address).take_spooled()
            except KeepwellError as error:
                log.warning("Cannot catch up yet: %s", error)

    def follow(self) -> bool:
        """Read the transcripts of agents whose hooks have not fired. Says if any turn was new."""
        return sum(handler.follow() for handler in list(self._open.values())) > 0

    def judge(self) -> None:
        for handler in list(self._open.values()):
            handler.keeping.judge()

    def refresh_files(self) -> None:
        for handler in list(self._open.values()):
            handler.keeping.refresh_files()

    def run_schedule(self, stop: threading.Event) -> None:
        from keepwell.worker import run_due

        for (url, _), handler in list(self._open.items()):
            try:
                run_due(handler.store, check_files=url is None, stop=stop)
            except AccessDenied:
                log.info("This key cannot run jobs, so the schedule is left to a worker.")

    def _handler(self, address: Address) -> HookHandler:
        with self._opening.setdefault(address, threading.Lock()):
            if address not in self._open:
                store = connect(address[0], api_key=address[1])
                name, is_server = store_name(*address), is_http(address[0] or "")
                self._open[address] = HookHandler(store, name, self._folder, is_server=is_server)
            return self._open[address]
