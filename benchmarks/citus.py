"""Calls on Citus against plain PostgreSQL, and among 1,000 tenants against 10.

    KEEPWELL_PG_BIN=... python benchmarks/citus.py [--tenants 1000]

All servers run on this machine, from the same build. The timed user has 100 records and 1,000
turns, and each other tenant has two of each.
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from sample import fill, statement, topic
from soak.database import HashingEncoder
from timing import medians

import keepwell
from keepwell.db.provision import provision

from servers import Server, citus_cluster, servers

CALLS: dict[str, Callable[[keepwell.Memory, int], object]] = {
    "recall": lambda memory, n: memory.recall(f"When is the {topic(n)}?"),
    "context": lambda memory, n: memory.context(f"Plan the {topic(n)}"),
    "remember": lambda memory, n: memory.remember(statement(10**6 + n)),
    "append": lambda memory, n: memory.session("new").append(
        [{"role": "user", "content": statement(n)}]
    ),
}


def user_among(stack: ExitStack, server: Server, tenants: int) -> keepwell.Memory:
    made = provision(server.owner_url)
    for number in range(1, tenants):
        key = provision(server.owner_url, tenant=f"tenant {number}").api_key
        with keepwell.connect(made.url, api_key=key, encoder=HashingEncoder()) as other:
            fill(other.scope(user="ana"), 2, 2)
    store = stack.enter_context(keepwell.connect(made.url, api_key=made.api_key))
    memory = store.scope(user="ana", project="kite")
    fill(memory, 100, 1000)
    return memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tenants", type=int, default=1000)
    many = parser.parse_args().tenants
    with ExitStack() as stack:
        [plain] = stack.enter_context(servers(1))
        plain.create()
        users = [user_among(stack, plain, 10)]
        users += [user_among(stack, stack.enter_context(citus_cluster())[0], n) for n in (10, many)]
        print(f"| Call | Plain, ms | Citus, ms | Ratio | {many:,} tenants, ms | Against 10 |")
        print("|---" * 6 + "|")
        for name, call in CALLS.items():
            alone, few, crowd = medians([partial(call, user) for user in users], 200)
            cells = f"{alone:.1f} | {few:.1f} | {few / alone:.2f} | {crowd:.1f} | {crowd / few:.2f}"
            print(f"| `{name}` | {cells} |")


if __name__ == "__main__":
    main()
