"""Deriving from the migrated schema the script that builds a shard schema.

Nothing here names a table of users' content, so a migration needs no counterpart for Citus.
"""

from collections.abc import Collection, Iterator
from graphlib import TopologicalSorter

from keepwell.db.citus.shard_schema import localized
from keepwell.db.transaction import Connection, Row

_OWNERS = ("create_tenant", "protect")
_TABLES = """
SELECT relname AS name,
    EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id') AS by_tenant,
    EXISTS (SELECT FROM pg_proc WHERE reltype = ANY (proargtypes)) AS is_argument,
    ARRAY(SELECT confrelid::regclass::text FROM pg_constraint
          WHERE conrelid = c.oid AND confrelid NOT IN (0, c.oid)) AS needs,
    ARRAY(SELECT quote_ident(attname) FROM pg_attribute
          WHERE attrelid = c.oid AND attidentity <> '' AND attname <> 'tenant_id') AS counters
FROM pg_class c
WHERE relnamespace = 'keepwell'::regnamespace AND relkind = 'r'
"""
# An index or a check is part of its table, so every shard schema shares the functions in one.
_FUNCTIONS = """
SELECT oid::regprocedure::text AS name, proname, pg_get_functiondef(oid) AS definition,
    has_function_privilege('keepwell_runtime', oid, 'EXECUTE') AS is_granted,
    EXISTS (
        SELECT FROM pg_depend WHERE (refclassid, refobjid) = (p.tableoid, p.oid)
          AND classid IN ('pg_class'::regclass, 'pg_constraint'::regclass)
    ) AS is_shared,
    ARRAY(SELECT refobjid::regprocedure::text FROM pg_depend
          WHERE (classid, objid, refclassid) = (p.tableoid, p.oid, p.tableoid)) AS needs
FROM pg_proc p WHERE pronamespace = 'keepwell'::regnamespace AND proname <> 'applied_migrations'
"""
# What Citus refuses on a distributed table, or would tie to the coordinator's functions.
_RULES = r"""
WITH t AS (SELECT oid, relname, '@' || relname || '@' AS shard FROM pg_class WHERE relname = %s
           AND relnamespace = 'keepwell'::regnamespace)
SELECT regexp_replace(
    format('CREATE POLICY %%I ON %%s AS %%s FOR %%s TO %%s', policyname, shard, permissive, cmd,
           array_to_string(roles, ', '))
    || coalesce(' USING (' || qual || ')', '')
    || coalesce(' WITH CHECK (' || with_check || ')', ''),
    '\m' || relname || '\.', shard || '.', 'g') AS command
FROM t JOIN pg_policies ON (schemaname, tablename) = ('keepwell', relname) AND policyname <> 'owner'
UNION ALL
SELECT replace(pg_get_triggerdef(g.oid), ' ON keepwell.' || relname, ' ON ' || shard)
FROM t JOIN pg_trigger g ON tgrelid = t.oid AND NOT tgisinternal
UNION ALL
SELECT format('ALTER TABLE %%s ALTER %%I SET DEFAULT %%s', shard, attname,
              pg_get_expr(adbin, t.oid))
FROM t JOIN pg_attrdef d ON adrelid = t.oid
JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) AND attgenerated = ''
WHERE d.oid IN (SELECT objid FROM pg_depend
                WHERE classid = d.tableoid AND refclassid = 'pg_proc'::regclass)
UNION ALL
SELECT format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s NOT VALID', shard, conname, regexp_replace(
    replace(pg_get_constraintdef(k.oid), ' NOT VALID', ''), 'REFERENCES (\w+)', 'REFERENCES @\1@'))
FROM t JOIN pg_constraint k ON conrelid = t.oid AND confdeltype = 'n'
"""
_GRANTS = """
SELECT privilege_type || columns AS privilege FROM (
    SELECT relacl, '' FROM pg_class WHERE oid = %(table)s::regclass
    UNION ALL
    SELECT attacl, format(' (%%I)', attname) FROM pg_attribute
    WHERE attrelid = %(table)s::regclass AND NOT attisdropped
) AS lists (acl, columns), aclexplode(acl) WHERE grantee = 'keepwell_runtime'::regrole
"""
_START = """
CREATE SCHEMA @schema@;
GRANT USAGE ON SCHEMA @schema@ TO keepwell_runtime;
SET LOCAL search_path = @schema@, keepwell, pg_temp
"""
# A trigger's row has the shard's type, and a function's argument the view's.
_CAST = """
CREATE FUNCTION as_view(r @{0}@) RETURNS {0} LANGUAGE sql IMMUTABLE AS 'SELECT r.*';
CREATE CAST (@{0}@ AS {0}) WITH FUNCTION as_view(@{0}@) AS IMPLICIT;
GRANT EXECUTE ON FUNCTION as_view(@{0}@) TO keepwell_runtime
"""
_COUNTER = """
SELECT keepwell_cluster.count_past(max({1})) FROM @{0}@;
ALTER TABLE @{0}@ ALTER {1} SET DEFAULT nextval('keepwell.node_ids')
"""
# A job or a worker from before a move must not be taken for one of the new queue's.
_FINISH = """
ALTER TABLE procrastinate_jobs ALTER id SET DEFAULT nextval('keepwell.node_ids');
ALTER TABLE procrastinate_workers ALTER id DROP IDENTITY,
    ALTER id SET DEFAULT nextval('keepwell.node_ids');
ALTER TABLE @tenants@ ALTER tenant_id SET DEFAULT setting('new_tenant')::bigint;

ALTER FUNCTION identify RENAME TO identify_unheld;
REVOKE ALL ON FUNCTION identify_unheld FROM keepwell_runtime;
CREATE FUNCTION identify(key text, narrow_to text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = @schema@, pg_temp AS $$
BEGIN
    PERFORM keepwell_cluster.hold_shard(@shard@);
    RETURN identify_unheld(key, narrow_to);
END $$;
GRANT EXECUTE ON FUNCTION identify TO keepwell_runtime;
REVOKE ALL ON ALL ROUTINES IN SCHEMA @schema@ FROM PUBLIC
"""


class Blueprint:
    """The schema as the migrations have left it. Reading it changes the search path."""

    def __init__(self, owner: Connection) -> None:
        owner.execute("SET LOCAL search_path = keepwell")  # So pgvector's names come qualified.
        self.tables = _ordered(owner.execute(_TABLES).fetchall())
        functions = _ordered(owner.execute(_FUNCTIONS).fetchall())
        self.shared = [function for function in functions if function["is_shared"]]
        self._copied = [function for function in functions if not function["is_shared"]]
        self._rules: list[str] = []
        self._grants: dict[str, str] = {}
        for name in (table["name"] for table in self.tables):
            self._rules += [row["command"] for row in owner.execute(_RULES, [name])]
            if rows := owner.execute(_GRANTS, {"table": name}).fetchall():
                self._grants[name] = ", ".join(row["privilege"] for row in rows)

    def script(self, queue: str) -> str:
        """Builds a shard schema, with the job queue that `queue` makes."""
        names = {t["name"] for t in self.tables} | {f["proname"] for f in self._copied}
        queue = queue.replace("'keepwell'::regnamespace", "'@schema@'::regnamespace")
        parts = [_START, *self._views(), *self._functions(names), *self._table_rules()]
        parts += [
            f"GRANT {granted} ON {t} TO keepwell_runtime" for t, granted in self._grants.items()
        ]
        return _joined([*parts, "CALL drop_queue()", localized(queue, "@schema@", names), _FINISH])

    def stripping(self) -> str:
        """Leaves bare tables, closed to the runtime login, and the shared functions."""
        parts = [f"CALL keepwell_cluster.strip('{table['name']}')" for table in self.tables]
        names = ", ".join(function["name"] for function in self._copied)
        return _joined([*parts, f"DROP ROUTINE {names} CASCADE"])

    def for_coordinator(self) -> str:
        """Defines the functions that the owner calls on the distributed tables themselves."""
        return _joined([f["definition"] for f in self._copied if f["proname"] in _OWNERS])

    def _views(self) -> Iterator[str]:
        for table in self.tables:
            name = table["name"]
            # `identify` makes the epoch from `tableoid`.
            columns = "*, tableoid" if name == "tenants" else "*"
            if table["by_tenant"]:
                yield f"CALL keepwell_cluster.strip('@{name}@')"
            yield f"CREATE VIEW {name} WITH (security_invoker) AS SELECT {columns} FROM @{name}@"
            if table["is_argument"]:
                yield _CAST.format(name)
            yield from (_COUNTER.format(name, column) for column in table["counters"])

    def _functions(self, names: Collection[str]) -> Iterator[str]:
        for function in self._copied:
            copy = localized(function["definition"], "@schema@", names)
            yield copy.replace("TG_TABLE_NAME", "rtrim(TG_TABLE_NAME, '_0123456789')")
        yield from grants(self._copied)

    def _table_rules(self) -> list[str]:
        return self._rules + [
            f"GRANT {granted} ON @{name}@ TO keepwell_runtime"
            for name, granted in self._grants.items()
        ]


def grants(functions: list[Row]) -> list[str]:
    return [
        f"GRANT EXECUTE ON ROUTINE {function['name']} TO keepwell_runtime"
        for function in functions
        if function["is_granted"]
    ]


def _ordered(rows: list[Row]) -> list[Row]:
    """Each after those that it `needs`."""
    by_name = {row["name"]: row for row in rows}
    order = TopologicalSorter({row["name"]: row["needs"] for row in rows}).static_order()
    return [by_name[name] for name in order if name in by_name]


def _joined(commands: list[str]) -> str:
    return ";\n".join(commands)
