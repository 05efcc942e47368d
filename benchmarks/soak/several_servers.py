"""A soak's database on several servers: a primary with a standby, or a Citus cluster."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

import keepwell
from keepwell.db.provision import provision
from soak.database import HashingEncoder

from servers import Server, citus_cluster, move_tenant, node_of, servers, url_of_all

_PROMOTIONS = """
SELECT turn_id, count(*) FROM keepwell.sources WHERE turn_id IS NOT NULL GROUP BY 1
"""


class SeveralServers(ExitStack):
    """Each of `faults` returns once the database takes writes again."""

    faults: dict[str, Callable[[], object]]
    nodes: list[Server]  # The primary or the coordinator is the first.

    def connect(self) -> keepwell.Store:
        return keepwell.connect(self.url, api_key=self.api_key, encoder=HashingEncoder())

    def promotions(self) -> dict[object, int]:
        """How many records cite each turn that a job has promoted. Each should have one."""
        return dict(self.nodes[0].sql(_PROMOTIONS))

    def _provision(self, owner_url: str) -> None:
        made = provision(owner_url)
        self.owner_url, self.url, self.api_key = owner_url, made.url, made.api_key


class Pair(SeveralServers):
    """A primary that confirms a commit only once its standby has it."""

    def __enter__(self) -> Self:
        self.nodes = self.enter_context(servers(2, {"synchronous_standby_names": "*"}))
        primary, standby = self.nodes
        primary.create()
        standby.follow(primary)
        self._provision(url_of_all(self.nodes))
        self.faults = {"primary": self._fail_over}
        return self

    def _fail_over(self) -> None:
        primary, standby = self.nodes
        primary.kill()
        standby.promote()
        primary.follow(standby)
        self.nodes.reverse()


class Cluster(SeveralServers):
    """A coordinator and two workers."""

    def __enter__(self) -> Self:
        self.nodes = self.enter_context(citus_cluster(shards=4))
        self._provision(self.nodes[0].owner_url)
        self.faults = {"move": lambda: move_tenant(self.nodes, 1), "node": self._kill_node}
        return self

    def _kill_node(self) -> None:
        node = node_of(self.nodes, 1)
        node.kill()
        node.start()
