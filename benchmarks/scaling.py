"""What calls and the console's pages cost for a user with ten times as much as another.

    python benchmarks/scaling.py [--records 20000] [--turns 100000]

A hashing encoder stands in for the model, whose fixed cost would flatter every ratio.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import psycopg
from fastapi.testclient import TestClient
from sample import fill, statement, topic
from scratch import scratch_home
from soak.database import HashingEncoder
from timing import medians

import keepwell
from keepwell.console import one_time_link
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.http import create_app

PAGES = ["/", "/journal", "/memory", "/memory?q=billing+audit", "/memory?q=T77&kind=fact"]
PAGES += ["/review", "/review/conflicts", "/rename?old=T77&new=T0", "/context?prompt=billing"]
PAGES += ["/runs", "/activity", "/audit", "/data", "/records/{record}", "/turns/{turn}"]
_UNUSED = 10**6


class User:
    """One user in a store of their own, signed in to its console."""

    def __init__(self, stack: ExitStack, records: int, turns: int) -> None:
        home = stack.enter_context(scratch_home())
        store = stack.enter_context(keepwell.connect(home=home, encoder=HashingEncoder()))
        self.memory = store.scope(user="ana", project="kite")
        fill(self.memory, records, turns)
        self.memory.consolidate()
        server = EmbeddedServer(Home(home))
        with psycopg.connect(server.owner_url(), autocommit=True) as owner:
            owner.execute("VACUUM ANALYZE")  # As autovacuum would, but not while timing.
        app = create_app(store)
        self._browser = TestClient(app, base_url="http://localhost")
        self._browser.get(one_time_link(app, server.api_key(), "ana"))
        turn = self.memory.session("s0").turns()[0]
        self._ids = {"record": next(self.memory.records()).id, "turn": turn.id}

    def open(self, page: str, _: int) -> None:
        path, _mark, query = page.format(**self._ids).partition("?")
        response = self._browser.get(f"/console{path}?user=ana&{query}").raise_for_status()
        if "sign-in" in response.url.path:
            raise SystemExit("The console did not accept the link.")

    def remember(self, number: int) -> None:
        self.memory.remember(statement(_UNUSED + number))

    def precedents(self, number: int) -> None:
        self.memory.precedents(f"npm run {topic(number)}")

    def context(self, number: int) -> None:
        self.memory.context(f"Plan the {topic(number)}")

    def consolidate(self, number: int) -> None:
        said = f"Remember that {statement(2 * _UNUSED + number)}"
        self.memory.session("new").append([{"role": "user", "content": said}])
        self.memory.consolidate()


def print_row(name: str, calls: list[Callable[[int], object]], rounds: int) -> None:
    small, large = medians(calls, rounds)
    print(f"| `{name}` | {small:.1f} | {large:.1f} | {large / small:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--turns", type=int, default=100_000)
    options = parser.parse_args()
    with ExitStack() as stack:
        users = [User(stack, options.records // n, options.turns // n) for n in (10, 1)]
        print("| Call or page | A tenth, ms | All, ms | Ratio |\n|---|---|---|---|")
        for name in ("precedents", "context", "remember", "consolidate"):
            print_row(name, [getattr(user, name) for user in users], 40)
        for page in PAGES:
            print_row(page, [partial(user.open, page) for user in users], 9)


if __name__ == "__main__":
    main()
