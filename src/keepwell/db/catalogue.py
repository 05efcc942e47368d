"""What PostgreSQL's catalogue says about the store. The runtime login can read all of this."""

from keepwell.db.transaction import KeyTransaction

_OURS = "relnamespace = 'keepwell'::regnamespace"


def server_version(tx: KeyTransaction) -> str:
    return str(
        tx.value(
            "SELECT format('PostgreSQL %%s with pgvector %%s', current_setting('server_version'),"
            " (SELECT extversion FROM pg_extension WHERE extname = 'vector'))"
        )
    )


def unprotected_tables(tx: KeyTransaction) -> list[str]:
    """The tables on which row-level security is off, or not forced."""
    tx.rows("SET LOCAL citus.show_shards_for_app_name_prefixes = '*'")  # Citus would hide them.
    rows = tx.rows(
        f"SELECT relname FROM pg_class WHERE {_OURS} AND relkind IN ('r', 'p')"
        " AND NOT (relrowsecurity AND relforcerowsecurity) ORDER BY 1"
    )
    return [row["relname"] for row in rows]


def logs_bound_values(tx: KeyTransaction) -> bool:
    """Whether the server's log would hold API keys and users' text."""
    return bool(
        tx.value(
            "SELECT current_setting('log_parameter_max_length') <> '0'"
            " AND (current_setting('log_statement') IN ('mod', 'all')"
            "      OR current_setting('log_min_duration_statement') = '0')"
        )
    )


def rows_of_other_scopes(tx: KeyTransaction, own: list[int]) -> list[str]:
    """The tables in which a query without any filter reaches a scope that is not in `own`."""
    tables = tx.rows(
        "SELECT oid::regclass::text AS name FROM pg_class JOIN pg_attribute ON attrelid = oid"
        " WHERE relnamespace ="
        "     (SELECT relnamespace FROM pg_class WHERE oid = 'keepwell.scopes'::regclass)"
        " AND relkind IN ('r', 'v') AND attname = 'scope_id'"
        " AND has_table_privilege(oid, 'SELECT') ORDER BY 1"
    )
    leak = "SELECT true FROM {} WHERE scope_id <> ALL (%(own)s::bigint[]) LIMIT 1"
    return [table["name"] for table in tables if tx.value(leak.format(table["name"]), own=own)]
