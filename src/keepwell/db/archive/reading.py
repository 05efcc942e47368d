"""Reading rows out, in one statement, so that they all come from one moment."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TypeAlias, cast

from psycopg import sql

from keepwell.db.archive.tables import ROWS_CARRIED, Table, carried, listed, use_plain_values
from keepwell.db.errors import translated
from keepwell.db.keys import key_hash
from keepwell.db.login import open_connection
from keepwell.db.migrate import check_up_to_date
from keepwell.db.transaction import Connection, Row, Transaction
from keepwell.domain.errors import AccessDenied, Unavailable

# Close it before the transaction ends: until then it holds the connection.
Rows: TypeAlias = Generator[tuple[str, str], None, None]

_OWNS = """
SELECT bool_and(pg_has_role(relowner, 'USAGE')) AS owns FROM pg_class
WHERE relnamespace = to_regnamespace('keepwell') AND relkind = 'r'
"""
_KEY = """
SELECT t.name AS tenant, k.user_label IS NULL AND holds(k, 'admin', '{}') AS is_admin
FROM api_keys k JOIN tenants t USING (tenant_id)
WHERE hash = %s AND revoked_at IS NULL AND coalesce(expires_at > now(), true)
"""
_OWN_SCOPES = "ARRAY(SELECT scope_id FROM scopes WHERE user_label = handle() ->> 'user')"


@contextmanager
def as_owner(url: str) -> Iterator[Connection]:
    """A transaction of the owner's. Any other login would see an empty store, so it is refused."""
    with open_connection(url) as owner, translated(), owner.transaction():
        [standing] = owner.execute(_OWNS)
        if standing["owns"] is None:
            raise Unavailable("This database has no Keepwell schema. Run `keepwell db init` first.")
        if not standing["owns"]:
            raise AccessDenied(
                f"The login {owner.info.user!r} does not own the store."
                " Give the URL that `keepwell db init` was run with."
            )
        check_up_to_date(owner)
        use_plain_values(owner)
        yield owner


def about_key(owner: Connection, api_key: str) -> Row | None:
    """The `tenant` of a key that is good in this store, and whether it `is_admin`."""
    return owner.execute(_KEY, [key_hash(api_key)]).fetchone()


def store_rows(owner: Connection) -> Rows:
    """Every row of every tenant, as its table's name and its JSON."""
    return _stream(owner, [_select(table, sql.SQL("true")) for table in carried(owner).values()])


def has_memory(tx: Transaction) -> bool:
    """Whether the transaction's user has a scope, or has made something in a shared one."""
    if any("user" in scope.labels for scope in tx.visible):
        return True
    query = """
    SELECT EXISTS (SELECT FROM keepwell.records WHERE created_by = %(user)s)
        OR EXISTS (SELECT FROM keepwell.blocks WHERE created_by = %(user)s)
    """
    return bool(tx.value(query, user=tx.user))


def user_rows(tx: Transaction) -> Rows:
    """What erasure would take of the transaction's user, read through row-level security."""
    use_plain_values(tx.connection)
    tables = carried(tx.connection)
    content = [table for table in tables.values() if table.is_content]
    # Only the shared scopes that they wrote to, since a label can name a client or a project.
    scopes_used = sql.SQL(" UNION ").join(
        sql.SQL("SELECT unnest(ARRAY[{}]) FROM {} WHERE {}").format(
            listed(table.scope_columns), sql.Identifier(table.name), _theirs(table, tables)
        )
        for table in content
    )
    conditions = {
        "scopes": sql.SQL("user_label <> '' OR scope_id IN ({})").format(scopes_used),
        "project_merges": sql.SQL(f"scope_ids && {_OWN_SCOPES}"),
        "tombstones": sql.SQL("true"),
        **{table.name: _theirs(table, tables) for table in content},
    }
    selects = [
        _select(tables[name], sql.SQL("tenant_id = {} AND ({})").format(tx.tenant, condition))
        for name, condition in conditions.items()
    ]
    return _stream(tx.connection, selects)


def _theirs(table: Table, tables: dict[str, Table]) -> sql.Composable:
    """Rows in the user's scopes, those that they made in shared ones, and what hangs on those."""
    ways: list[sql.Composable] = [sql.SQL(f"scope_id = ANY ({_OWN_SCOPES})")]
    if "created_by" in table.columns:
        ways.append(sql.SQL("created_by = (SELECT handle() ->> 'user')"))
    ways += [
        sql.SQL("({}) IN (SELECT {} FROM {} WHERE {})").format(
            listed(parent.own),
            listed(parent.theirs),
            sql.Identifier(parent.name),
            _theirs(tables[parent.name], tables),
        )
        for parent in table.parents
        if parent.name != table.name and "created_by" in tables[parent.name].columns
    ]
    return sql.SQL(" OR ").join(ways)


def _select(table: Table, condition: sql.Composable) -> sql.Composable:
    return sql.SQL(
        "SELECT {} AS name, to_json(r.*)::text AS fields"
        " FROM (SELECT {} FROM {} WHERE ({}) AND {} ORDER BY {}) AS r"
    ).format(
        table.name,
        listed(table.columns),
        sql.Identifier(table.name),
        condition,
        sql.SQL(ROWS_CARRIED.get(table.name, "true")),
        listed(table.key),
    )


def _stream(connection: Connection, selects: list[sql.Composable]) -> Rows:
    connection.execute("SET LOCAL max_parallel_workers_per_gather = 0")  # They would mix the rows.
    rows = connection.cursor().stream(sql.SQL(" UNION ALL ").join(selects))
    with closing(cast("Generator[Row, None, None]", rows)):
        for row in rows:
            yield row["name"], row["fields"]
