"""A file's rows in temporary tables, `new_records` and so on, where they can be made to fit."""

from collections import Counter
from collections.abc import Collection, Iterable

from psycopg import sql

from keepwell.db.archive.tables import Table, carried, listed
from keepwell.db.migrate import shipped_migrations
from keepwell.db.transaction import Connection, Row
from keepwell.domain.errors import InvalidInput

_COLUMNS_GIVEN = """
SELECT name, ARRAY(SELECT json_object_keys(fields)) AS columns FROM incoming
WHERE line IN (SELECT min(line) FROM incoming GROUP BY name)
"""


class StagedImport:
    """One import in the owner's transaction: the staged tables, and what has been done so far."""

    def __init__(self, owner: Connection) -> None:
        self.owner = owner
        self.tables = carried(owner)
        self.given: dict[str, list[str]] = {}
        self.added: Counter[str] = Counter()
        self.updated: Counter[str] = Counter()
        self.notes: list[str] = []

    @property
    def content(self) -> list[Table]:
        return [t for t in self.tables.values() if t.is_content and t.name in self.given]

    def load(self, lines: Iterable[tuple[int, str, str]], migrations: Collection[int]) -> None:
        """Take in each line's number, table and JSON, as written after these `migrations`."""
        self.run(
            "CREATE TEMP TABLE incoming (line bigint, name text, fields text) ON COMMIT DROP",
        )
        with self.owner.cursor().copy("COPY incoming FROM STDIN") as copy:
            for line in lines:
                copy.write_row(line)
        # Text until now, so that a damaged file is reported as such and not as a bad value.
        self.run("ALTER TABLE incoming ALTER fields TYPE json USING fields::json -> 'row'")
        self._upgrade(migrations)
        for row in self.rows(_COLUMNS_GIVEN):
            table = self.tables.get(row["name"])
            unknown = set(row["columns"]) - set(table.columns if table else ())
            if table is None or unknown:
                what = f"{row['name']}.{min(unknown)}" if table else row["name"]
                raise InvalidInput(f"The export has {what!r}, which is unknown. Upgrade Keepwell.")
            self.given[table.name] = row["columns"]
        for table in self.tables.values():
            self.run(
                "CREATE TEMP TABLE {new} ON COMMIT DROP AS SELECT i.line, {columns}"
                " FROM incoming i, json_populate_record(NULL::{table}, i.fields) AS r"
                " WHERE i.name = {name}; ANALYZE {new}",
                table,
                columns=listed(table.columns, "r"),
                name=table.name,
            )
        self.run("DROP TABLE incoming")

    def run(self, statement: str, table: Table | None = None, /, **parts: object) -> int:
        """Run `statement`, in which `{table}` and `{new}` are a table and its staged rows."""
        return self.owner.execute(_composed(statement, table, parts)).rowcount

    def rows(self, query: str, table: Table | None = None, /, **parts: object) -> list[Row]:
        return self.owner.execute(_composed(query, table, parts)).fetchall()

    def add_missing(self, table: Table) -> None:
        """Insert the staged rows that the store lacks. A column not given gets its default."""
        if table.name not in self.given:
            return
        columns = self.given[table.name]
        # Looked for first, since a trigger would count a change even for a row that conflicts.
        self.added[table.name] += self.run(
            "INSERT INTO {table} ({columns}) SELECT {columns} FROM {new} n"
            " WHERE NOT EXISTS (SELECT FROM {table} t WHERE {same})"
            " ORDER BY line ON CONFLICT DO NOTHING",
            table,
            columns=listed(columns),
            same=self.same_row(table),
        )

    def same_row(self, table: Table) -> sql.Composable:
        """Whether `t` is the staged row `n`: by key, or in every field if the key is a serial."""
        key = [name for name in table.key if name in table.columns]
        same = sql.SQL("({}) = ({})").format(listed(key, "t"), listed(key, "n"))
        if key == table.key:
            return same
        fields = self.given[table.name]
        return sql.SQL("{} AND ROW({})::text = ROW({})::text").format(
            same, listed(fields, "t"), listed(fields, "n")
        )

    def _upgrade(self, migrations: Collection[int]) -> None:
        """A migration that reshapes rows brings a procedure that does the same to `incoming`."""
        for version in sorted(shipped_migrations().keys() - set(migrations)):
            name = f"upgrade_export_{version:04}"
            if self.run("SELECT WHERE to_regproc({name}) IS NOT NULL", name=name):
                self.run("CALL {name}()", name=sql.Identifier(name))


def _composed(statement: str, table: Table | None, parts: dict[str, object]) -> sql.Composed:
    if table:
        parts["table"] = sql.Identifier(table.name)
        parts["new"] = sql.Identifier("pg_temp", f"new_{table.name}")
    return sql.SQL(statement).format(**parts)
