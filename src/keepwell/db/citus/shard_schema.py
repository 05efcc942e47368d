"""Opening a shard schema, and pointing the SQL of a connection at it."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, Self

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from keepwell.db.transaction import Connection, Row

_QUALIFIED = re.compile(r"\bkeepwell\.(\w+)")
_SEARCH_PATH = re.compile(r"\bsearch_path (?:=|TO) (?='?keepwell\b)")


def is_cluster(connection: Connection) -> bool:
    return bool(connection.execute("SELECT WHERE to_regnamespace('keepwell_cluster') > 0").rowcount)


def locate(connection: Connection, tenant: int) -> Row:
    """The `host`, `port` and `shard` of a tenant, whether or not it exists. Any node knows."""
    [place] = connection.execute("SELECT * FROM keepwell_cluster.locate(%s)", [tenant])
    return place


def node_url(url: str, place: Row) -> str:
    """The same login and settings, on another node."""
    return make_conninfo(url, host=place["host"], hostaddr="", port=place["port"])


def localized(text: str, schema: str, names: Collection[str]) -> str:
    """SQL for the schema `keepwell`, changed to use those of `names` that are in `schema`."""
    text = _QUALIFIED.sub(lambda m: f"{schema}.{m[1]}" if m[1] in names else m[0], text)
    return _SEARCH_PATH.sub(rf"\g<0>{schema}, ", text)


def open_shard(node: Connection, shard: int) -> type[psycopg.Cursor[Row]]:
    """Build the shard schema if need be. Returns a cursor class whose queries run in it."""
    [row] = node.execute("SELECT keepwell_cluster.open_shard(%s) AS names", [shard])
    return _cursor_class(f"keepwell_{shard}", frozenset(row["names"]))


@lru_cache(maxsize=1024)
def _cursor_class(schema: str, names: frozenset[str]) -> type[psycopg.Cursor[Row]]:
    @lru_cache(maxsize=512)
    def of_text(query: str) -> str:
        return localized(query, schema, names)

    def local(query: Any) -> Any:
        """Values and literals, which hold users' text, are left as they are."""
        match query:
            case str():
                return of_text(query)
            case sql.Composed():
                return sql.Composed([local(part) for part in query])
            case sql.SQL():
                return sql.SQL(of_text(query.as_string()))
        return query

    class ShardCursor(psycopg.Cursor[Row]):
        def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
            return super().execute(local(query), params, **options)

        def executemany(self, query: Any, params_seq: Iterable[Any], **options: Any) -> None:
            super().executemany(local(query), params_seq, **options)

        def stream(self, query: Any, params: Any = None, **options: Any) -> Iterator[Row]:
            return super().stream(local(query), params, **options)

    return ShardCursor
