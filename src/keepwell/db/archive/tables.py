"""Which tables an export carries. Any that hangs on `scopes` is found in the catalogue."""

from dataclasses import dataclass
from fnmatch import fnmatch
from graphlib import TopologicalSorter

from psycopg import sql

from keepwell.db.transaction import Connection
from keepwell.domain.errors import KeepwellError

LEFT_OUT = {
    "migrations": "The file's first line lists them.",
    "procrastinate_*": "Jobs on their way to a worker. What is still due is queued again.",
    "job_states": "When the nightly jobs last ran. They run again on the first night.",
    "replies": "A day's answers to repeated requests, sealed under a secret of the server's.",
    "erasures": "What the caches and spools of this store have to drop.",
    "lost_rights": "What the canary of this store still expects.",
    "traces": "Short-lived diagnostics, which quote prompts and should not outlive their limit.",
}
ROWS_CARRIED = {
    "api_keys": "role <> 'job'",  # A job's key ends with its attempt.
    "turns": "coalesce(expires_at > now(), true)",  # A temporary turn whose time is up is gone.
}
# These tell a cached index what it has missed, or since when a user's jobs have been due. They
# mean nothing in another store.
_LOCAL_COLUMNS = ("change", "changes", "changed_by", "generation", "opened_at", "clock")

# The tables of a tenant as a whole. An import has a rule for each, so they are named.
SETTINGS = ("policies", "roles", "grants", "api_keys")
_TENANT_WIDE = ("tenants", *SETTINGS, "scopes", "project_merges", "tombstones")

_CATALOGUE = """
WITH named AS (
    SELECT conrelid, contype, confrelid, conname,
        ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS k (number, place)
              JOIN pg_attribute ON (attrelid, attnum) = (conrelid, number) ORDER BY place) AS own,
        ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY AS k (number, place)
              JOIN pg_attribute ON (attrelid, attnum) = (confrelid, number) ORDER BY place) AS far
    FROM pg_constraint WHERE connamespace = 'keepwell'::regnamespace
)
SELECT relname::text AS name,
    ARRAY(SELECT attname::text FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            AND (attidentity = '' OR attname IN ('tenant_id', 'scope_id'))
          ORDER BY attnum) AS columns,
    (SELECT own FROM named WHERE conrelid = c.oid AND contype = 'p') AS key,
    ARRAY(SELECT json_build_array(p.relname, own, far)
          FROM named JOIN pg_class p ON p.oid = confrelid
          WHERE conrelid = c.oid ORDER BY conname) AS parents
FROM pg_class c
WHERE relnamespace = 'keepwell'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
ORDER BY name
"""
# Whatever the server's defaults are, a value is written and read in one way.
_PLAIN_VALUES = """
SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'iso_8601';
SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 1; SET LOCAL jit = off;
SET LOCAL statement_timeout = 0; SET LOCAL search_path = keepwell, pg_temp
"""


@dataclass(frozen=True, slots=True)
class Parent:
    """A foreign key: `own` columns refer to `theirs` in the table `name`."""

    name: str
    own: list[str]
    theirs: list[str]


@dataclass(frozen=True, slots=True)
class Table:
    """A table and the columns that travel. A serial number does not: the rows' order holds it."""

    name: str
    columns: list[str]
    key: list[str]
    parents: list[Parent]

    @property
    def scope_columns(self) -> list[str]:
        """The columns that hold one scope's number, which differs from store to store."""
        return [name for name in self.columns if name.endswith("scope_id")]

    @property
    def is_content(self) -> bool:
        return self.name not in _TENANT_WIDE


def use_plain_values(connection: Connection) -> None:
    connection.execute(_PLAIN_VALUES)


def carried(connection: Connection) -> dict[str, Table]:
    """The tables of an export, each after those that it refers to."""
    tables = {
        row["name"]: Table(
            row["name"],
            [name for name in row["columns"] if name not in _LOCAL_COLUMNS],
            row["key"],
            [Parent(*parent) for parent in row["parents"]],
        )
        for row in connection.execute(_CATALOGUE)
        if not any(fnmatch(row["name"], pattern) for pattern in LEFT_OUT)
    }
    graph = {t.name: [p.name for p in t.parents if p.name != t.name] for t in tables.values()}
    ordered = {
        name: tables[name] for name in TopologicalSorter(graph).static_order() if name in tables
    }
    scoped = {"scopes"}
    for table in ordered.values():
        if table.is_content:
            hangs_on_scopes = any(parent.name in scoped for parent in table.parents)
            if not (table.key and "scope_id" in table.columns and hangs_on_scopes):
                raise KeepwellError(
                    f"An export has no rule for the table keepwell.{table.name}."
                    " Move it out of the schema, or name it in db/archive/tables.py."
                )
            scoped.add(table.name)
    return ordered


def listed(columns: list[str], alias: str | None = None) -> sql.Composable:
    """`a, b`, or `alias.a, alias.b`."""
    prefix = [alias] if alias else []
    return sql.SQL(", ").join(sql.Identifier(*prefix, name) for name in columns)
