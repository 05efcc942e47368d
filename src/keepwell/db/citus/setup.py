"""Migrating on a coordinator, and distributing by tenant whatever tables that leaves."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from importlib.resources import files
from itertools import cycle

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from keepwell.db.citus.blueprint import Blueprint, grants
from keepwell.db.citus.shard_schema import is_cluster
from keepwell.db.queue_schema import queue_script
from keepwell.db.transaction import Connection
from keepwell.domain.errors import InvalidInput, Unavailable

_WORKERS = """
SELECT nodename AS host, nodeport AS port FROM pg_dist_node
WHERE noderole = 'primary' AND isactive AND groupid > 0 ORDER BY groupid
"""
_IS_CURRENT = "SELECT FROM keepwell_cluster.blueprint WHERE digest = %s"
_IS_DISTRIBUTED = "SELECT FROM pg_dist_partition WHERE logicalrelid = %s::regclass"
_SET_ASIDE = """
ALTER SCHEMA keepwell RENAME TO keepwell_aside;
CREATE SCHEMA keepwell;
CREATE TABLE keepwell.migrations (LIKE keepwell_aside.migrations)
"""
_STATEMENT = re.compile(
    r"(?>\s|--[^\n]*)*+((?>--[^\n]*|'[^']*'|\"[^\"]*\"|\$\$.*?\$\$|[^;])*+)", re.DOTALL
)
# These reach the other nodes in the blueprint. The rest, on tables and their rows, go by Citus.
_IN_BLUEPRINT = re.compile(
    r"(CREATE( OR REPLACE)?|ALTER|DROP)\s+(FUNCTION|PROCEDURE|ROUTINE|POLICY|TRIGGER)|GRANT|REVOKE",
    re.IGNORECASE,
)


def is_wanted(owner: Connection) -> bool:
    """Whether the store is distributed, or is about to be made where Citus has workers."""
    if not owner.execute("SELECT FROM pg_extension WHERE extname = 'citus'").rowcount:
        return False
    is_new = owner.execute("SELECT WHERE to_regclass('keepwell.migrations') IS NULL").rowcount
    if not (is_cluster(owner) or (is_new and owner.execute(_WORKERS).rowcount)):
        return False
    if not owner.execute("SELECT WHERE citus_is_coordinator()").rowcount:
        raise InvalidInput("This is a worker of a Citus cluster. Give the coordinator's URL.")
    # Citus can mix changes to shards and to other objects only on one connection to each node.
    owner.execute("SET LOCAL citus.multi_shard_modify_mode = sequential")
    return True


def url_of_all_nodes(owner: Connection, url: str) -> str:
    """The coordinator's URL, with the workers to fall back on: any of them can find a tenant."""
    given = conninfo_to_dict(url)
    hosts = str(given.get("host") or owner.info.host).split(",")
    ports = str(given.get("port") or owner.info.port).split(",")
    nodes = list(zip(hosts, cycle(ports)))  # The coordinator may be named with its standby.
    nodes += [(node["host"], node["port"]) for node in owner.execute(_WORKERS)]
    host, port = (",".join(map(str, column)) for column in zip(*nodes, strict=True))
    return make_conninfo(url, host=host, port=port)


def migrate(owner: Connection, applied: Sequence[str], pending: Sequence[str]) -> None:
    """Run the `pending` scripts and renew the blueprint, in the migration's transaction."""
    queue, nodes = queue_script(), files(__package__).joinpath("nodes.sql").read_text("utf-8")
    digest = hashlib.sha256((queue + nodes + version("keepwell")).encode()).hexdigest()
    if not applied:
        with _coordinator_only(owner):
            blueprint = _replay(owner, pending)
            owner.execute("DROP FUNCTION applied_migrations")
        owner.execute(nodes)
        with _coordinator_only(owner):
            owner.execute(blueprint.stripping())
        _define_functions(owner, blueprint)
        owner.execute("GRANT USAGE ON SCHEMA keepwell TO keepwell_runtime")
    elif pending or not owner.execute(_IS_CURRENT, [digest]).rowcount:
        blueprint = _upgrade(owner, applied, pending)
        owner.execute(nodes)
    else:
        return
    _distribute(owner, blueprint)
    script = blueprint.script(queue)
    owner.execute("INSERT INTO keepwell_cluster.blueprint VALUES (%s, %s)", [digest, script])


def _replay(owner: Connection, scripts: Sequence[str]) -> Blueprint:
    for script in scripts:
        owner.execute(script)
    owner.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA keepwell FROM PUBLIC")
    return Blueprint(owner)


def _upgrade(owner: Connection, applied: Sequence[str], pending: Sequence[str]) -> Blueprint:
    """Calls wait until the transaction ends. If it fails, they build the old schemas again.

    A statement on tables or rows goes through Citus, so it can call none of our functions but
    `protect` and those that an index or a check uses.
    """
    with owner.transaction(force_rollback=True), _coordinator_only(owner):
        owner.execute(_SET_ASIDE)
        blueprint = _replay(owner, [*applied, *pending])
    owner.execute("LOCK keepwell_cluster.blueprint")
    close = "SELECT * FROM run_command_on_all_nodes('SELECT keepwell_cluster.close_shards()')"
    for node in owner.execute(close).fetchall():
        if not node["success"]:
            raise Unavailable(f"An upgrade needs every node, and one failed: {node['result']}.")
    _define_functions(owner, blueprint)
    for statement in (one for script in pending for one in _STATEMENT.findall(script) if one):
        if not _IN_BLUEPRINT.match(statement):
            owner.execute(statement)
    owner.execute("DROP SCHEMA keepwell_cluster CASCADE")
    return blueprint


def _distribute(owner: Connection, blueprint: Blueprint) -> None:
    for table in blueprint.tables:
        name = f"keepwell.{table['name']}"
        if owner.execute(_IS_DISTRIBUTED, [name]).rowcount:
            continue
        if table["by_tenant"]:
            group = "none" if name == "keepwell.tenants" else "keepwell.tenants"
            query = "SELECT create_distributed_table(%s, 'tenant_id', colocate_with => %s)"
            owner.execute(query, [name, group])
        else:
            owner.execute("SELECT create_reference_table(%s)", [name])


def _define_functions(owner: Connection, blueprint: Blueprint) -> None:
    for function in blueprint.shared:
        owner.execute(function["definition"])
    with _coordinator_only(owner):
        owner.execute(blueprint.for_coordinator())
    owner.execute("REVOKE ALL ON ALL ROUTINES IN SCHEMA keepwell FROM PUBLIC")
    owner.execute(";".join(grants(blueprint.shared)))


@contextmanager
def _coordinator_only(owner: Connection) -> Iterator[None]:
    owner.execute("SET LOCAL citus.enable_ddl_propagation = off")
    yield
    owner.execute("SET LOCAL citus.enable_ddl_propagation = on")
