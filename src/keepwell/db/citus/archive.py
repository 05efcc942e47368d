"""The owner's export and import on a cluster: the usual SQL, in one shard schema after another."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import IO, Any

from psycopg.conninfo import make_conninfo

from keepwell.db.archive import merging, reading
from keepwell.db.archive.tables import use_plain_values
from keepwell.db.archive.tenants import OFFER_NUMBER, names_in_store
from keepwell.db.citus import shard_schema
from keepwell.db.keys import tenant_of
from keepwell.db.login import open_connection
from keepwell.db.transaction import Connection, Row
from keepwell.domain.archive import Imported
from keepwell.domain.errors import InvalidInput

_ONE_TENANT_OF_EACH_SHARD = """
SELECT min(tenant_id) AS tenant FROM unnest(%s::bigint[]) AS tenant_id
GROUP BY get_shard_id_for_distribution_column('keepwell.tenants', tenant_id) ORDER BY 1
"""
_ONE_AT_A_TIME = "SELECT pg_advisory_xact_lock(hashtext('keepwell'), hashtext('migrate'))"
_NEXT_TENANT = "SELECT nextval(pg_get_serial_sequence('tenants', 'tenant_id')) AS tenant_id"


def about_key(owner: Connection, api_key: str) -> Row | None:
    with _Nodes(owner) as nodes:
        return reading.about_key(nodes.shard_of(tenant_of(api_key)), api_key)


def store_rows(owner: Connection) -> reading.Rows:
    """Every row. Each tenant's come from one moment, though not all tenants' from the same."""
    with _holding_no_shard(owner):
        tenants = [row["tenant_id"] for row in owner.execute("SELECT tenant_id FROM tenants")]
    for row in owner.execute(_ONE_TENANT_OF_EACH_SHARD, [tenants]).fetchall():
        with _Nodes(owner) as nodes:
            yield from reading.store_rows(nodes.shard_of(row["tenant"]))


def merge(
    owner: Connection,
    lines: Iterable[tuple[int, str, str]],
    *,
    tenant: str | None,
    usual_tenant: str | None,
    **options: Any,
) -> Imported:
    """Merge each tenant on its node. No node commits until all have taken their part."""
    with tempfile.TemporaryFile() as spool, _Nodes(owner) as nodes:
        offsets, given = _spooled(lines, spool)
        names = names_in_store([given.get(n, "default") for n in offsets], tenant, usual_tenant)
        owner.execute(_ONE_AT_A_TIME)
        with _holding_no_shard(owner):
            targets = [
                _number_for(owner, name, old if old in given else 0)
                for old, name in zip(offsets, names, strict=True)
            ]
        for target in targets:  # Building a shard schema locks it, so that is committed first.
            with _Nodes(owner) as briefly:
                briefly.shard_of(target)
        parts = []
        for places, name, target in zip(offsets.values(), names, targets, strict=True):
            node, rows = nodes.shard_of(target), _read_back(spool, places)
            node.execute("SELECT set_config('keepwell.new_tenant', %s, true)", [str(target)])
            parts.append(merging.merge(node, rows, tenant=name, usual_tenant=None, **options))
            node.execute("DISCARD TEMP")
    return Imported(
        tenants=names,
        added=dict(sum((Counter(part.added) for part in parts), Counter())),
        updated=dict(sum((Counter(part.updated) for part in parts), Counter())),
        notes=[note for part in parts for note in part.notes],
        new_keys={name: key for part in parts for name, key in part.new_keys.items()},
    )


def _holding_no_shard(coordinator: Connection) -> AbstractContextManager[object]:
    """A read's locks end with the block. Building a shard schema would wait for them for ever."""
    return coordinator.transaction(force_rollback=True)


def _spooled(
    lines: Iterable[tuple[int, str, str]], spool: IO[bytes]
) -> tuple[dict[int, list[int]], dict[int, str]]:
    """Where in `spool` each tenant's lines are, by rising number, and the names that it gives."""
    offsets, names = defaultdict[int, list[int]](list), {}
    for number, table, line in lines:
        row = json.loads(line)["row"]
        if not isinstance(tenant := row.get("tenant_id"), int):
            raise InvalidInput(f"Line {number} of the export names no tenant. Export it again.")
        if table == "tenants":
            names[tenant] = row.get("name")
        offsets[tenant].append(spool.tell())
        spool.write(f"{number} {table} {line}\n".encode())
    return dict(sorted(offsets.items())), names


def _read_back(spool: IO[bytes], offsets: Collection[int]) -> Iterator[tuple[int, str, str]]:
    for offset in offsets:
        spool.seek(offset)
        number, table, line = spool.readline().decode().split(" ", 2)
        yield int(number), table, line


def _number_for(coordinator: Connection, name: str, old_number: int) -> int:
    """That of the tenant with this name, or else a new one."""
    query = "SELECT tenant_id FROM tenants WHERE name = %s ORDER BY 1"
    if not (row := coordinator.execute(query, [name]).fetchone()):
        coordinator.execute(OFFER_NUMBER.format(number=old_number))
        [row] = coordinator.execute(_NEXT_TENANT)
    return int(row["tenant_id"])


class _Nodes(ExitStack):
    """The owner's transactions on the nodes, each begun on first use and ended with the block."""

    def __init__(self, coordinator: Connection) -> None:
        super().__init__()
        self._coordinator = coordinator
        self._url = make_conninfo(coordinator.info.dsn, password=coordinator.info.password)
        self._open: dict[str, Connection] = {}

    def shard_of(self, tenant: int) -> Connection:
        """The tenant's node, pointed at its shard schema. The shard stays until the commit."""
        place = shard_schema.locate(self._coordinator, tenant)
        url = shard_schema.node_url(self._url, place)
        if url not in self._open:
            self._open[url] = self.enter_context(open_connection(url))
            self.enter_context(self._open[url].transaction())
        node = self._open[url]
        node.cursor_factory = shard_schema.open_shard(node, place["shard"])
        use_plain_values(node)
        return node
