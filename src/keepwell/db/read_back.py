"""Reading the index's nominees back through row-level security, as they stand now."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from pydantic import TypeAdapter

from keepwell.db.database import Database
from keepwell.db.transaction import Access, Row, Transaction, VisibleScope, visible_scopes
from keepwell.domain.record import Record
from keepwell.domain.scope import Scope
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn

_CALL = """keepwell.read_back(
    {}, %(turns)s::uuid[], %(starts)s::integer[], %(ends)s::integer[], %(records)s::uuid[],
    %(as_of)s::timestamptz, %(has_records)s, %(has_wider_records)s
)"""
_WITHIN = "SELECT " + _CALL.format("%(tenant)s")
_ALONE = _CALL.format("(identity ->> 'tenant')::bigint")


@dataclass(frozen=True, slots=True, kw_only=True)
class Nominees:
    """What to read. The two flags spare the queries that could find nothing."""

    turns: Mapping[str, Span]
    records: Sequence[str]
    as_of: datetime | None
    has_records: bool
    has_wider_records: bool


@dataclass(frozen=True, slots=True)
class ReadTurn:
    """A turn whose `text` is only the passage at `span`."""

    turn: Turn
    span: Span
    is_reversed: bool


@dataclass(frozen=True, slots=True)
class ReadRecord:
    """A record, any reason not to recall it, and the turns that it has been edited away from."""

    record: Record
    lapse: str | None
    outdated_turns: set[str]
    links: list[tuple[str, str]]


@dataclass(slots=True)
class ReadBack:
    turns: dict[str, ReadTurn] = field(default_factory=dict)
    records: dict[str, ReadRecord] = field(default_factory=dict)


def within(tx: Transaction, nominees: Nominees) -> ReadBack:
    return _reading(tx.value(_WITHIN, **_values(nominees)), nominees, tx.labels_of)


def alone(
    database: Database, access: Access, expected: Sequence[VisibleScope], nominees: Nominees
) -> ReadBack | None:
    """Read in a single round trip. None unless the handle still sees just what is `expected`."""
    identity, found = database.statement(access, _ALONE, **_values(nominees))
    if visible_scopes(identity) != expected:
        return None
    labels = {scope.id: scope.labels for scope in expected}
    if any(row["scope_id"] not in labels for row in found["records"] or ()):
        return None
    return _reading(found, nominees, lambda scope_id: dict(labels[scope_id]))


def _values(nominees: Nominees) -> Row:
    # Arrays as text, since the driver takes longer to inspect a list than the query takes to run.
    def array(values: object) -> str:
        return str(values).replace("'", "").replace("[", "{").replace("]", "}")

    return {
        "turns": array(list(nominees.turns)),
        "starts": array([start for start, _ in nominees.turns.values()]),
        "ends": array([end for _, end in nominees.turns.values()]),
        "records": array(list(nominees.records)),
        "as_of": nominees.as_of,
        "has_records": nominees.has_records,
        "has_wider_records": nominees.has_wider_records,
    }


def _reading(found: Row, nominees: Nominees, labels_of: Callable[[int], Scope]) -> ReadBack:
    reading = ReadBack()
    for row in found["turns"] or ():
        is_reversed, scope = row.pop("is_reversed"), labels_of(row.pop("scope_id"))
        row["role"], row["said_at"] = Role(row["role"]), datetime.fromisoformat(row["said_at"])
        turn = Turn(**row, scope=scope, own_spans=())
        reading.turns[turn.id] = ReadTurn(turn, nominees.turns[turn.id], is_reversed)
    for row in found["records"] or ():
        outdated = {source["turn_id"] for source in row["sources"] or () if source["is_outdated"]}
        # The quote behind a shared record stays with its author. Others learn only who and when.
        row["sources"] = row["sources"] or [
            {"speaker": row["created_by"], "said_at": row["valid_from"]}
        ]
        row["scope"] = labels_of(row["scope_id"])
        links = sorted((link["kind"], link["id"]) for link in row["links"] or ())
        record = _record_parser().validate_python(row)
        reading.records[record.id] = ReadRecord(record, row["lapse"], outdated, links)
    return reading


@cache
def _record_parser() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
