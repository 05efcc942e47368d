"""A cluster of a test's own, for those that move, stop or upgrade it."""

from contextlib import ExitStack

import pytest

import keepwell
from keepwell.db.keys import tenant_of
from keepwell.db.provision import provision

from servers import citus_cluster, node_of


@pytest.fixture
def nodes():
    """A coordinator, two workers, and a node that has yet to be added."""
    with citus_cluster(spares=1, shards=4) as nodes:
        yield nodes


@pytest.fixture
def url(nodes):
    return provision(nodes[0].owner_url).url


@pytest.fixture
def tenants(nodes, url):
    """The open stores of two tenants on different workers, by tenant number."""
    found = {}
    with ExitStack() as stores:
        for number in range(20):
            key = provision(nodes[0].owner_url, tenant=f"tenant {number}").api_key
            found.setdefault(node_of(nodes, tenant_of(key)), key)
            if len(found) == 2:
                break
        yield {
            tenant_of(key): stores.enter_context(keepwell.connect(url, api_key=key))
            for key in found.values()
        }
