"""How many SQL statements some calls take, by PostgreSQL's own log.

python benchmarks/statements.py [--show]
"""

import re
import sys
from collections.abc import Callable

import httpx
from sample import fill, statement
from soak.database import HashingEncoder

import keepwell
from keepwell.db.provision import provision
from keepwell.http import create_app, in_background

from servers import Server, servers

_LOGGED = re.compile(r"LOG:  (?:statement|execute [^:]*): \s*(.*)")


def count(server: Server, name: str, call: Callable[..., object], *arguments: object) -> None:
    log = server.data.with_suffix(".log")
    before = log.stat().st_size
    call(*arguments)
    found = _LOGGED.findall(log.read_bytes()[before:].decode())
    print(f"| {name} | {len(found)} |")
    if "--show" in sys.argv:
        print("\n".join(f"    {line[:110]}" for line in found[:36]))


def main() -> None:
    with servers(1, {"log_statement": "all"}) as [server]:
        server.create()
        made = provision(server.owner_url)
        with (
            keepwell.connect(made.url, api_key=made.api_key, encoder=HashingEncoder()) as store,
            in_background(create_app(store)) as url,
            keepwell.connect(url, api_key=made.api_key) as remote,
        ):
            print("| Call | Statements |\n|---|---|")
            httpx.get(f"{url}/readyz", trust_env=False).raise_for_status()
            memory = remote.scope(user="ana", project="kite")
            fill(memory, 10, 0)
            count(server, "`remember` over HTTP", memory.remember, statement(10))
            for size in (10, 100):
                memory = store.scope(user=f"user {size}")
                with memory.run("fill") as run:
                    fill(run, size, size)
                count(server, f"`export` of {size} records", memory.export)
                count(server, f"`undo` of {size} records", memory.undo, run.id)


if __name__ == "__main__":
    main()
