"""Queries that list and count what meets a person's search."""

import re
from collections.abc import Sequence

from keepwell.db import records
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.browsing import CURRENT, Criteria, LastTurn

STATE = f"""
CASE {records.STAGE} WHEN 'durable' THEN {records.STATUS}
    WHEN 'observed' THEN 'waiting' WHEN 'proposed' THEN 'waiting' ELSE {records.STAGE} END
"""
_RECORDS = """
FROM keepwell.records r WHERE r.tenant_id = %(tenant)s AND r.scope_id = ANY (%(scopes)s)
  AND %(kind)s IN ('', r.kind) AND %(origin)s IN ('', r.origin)
"""
_IS_WANTED = f"coalesce({STATE} = ANY (%(states)s::text[]), true)"
_SHORT = re.compile(r"[A-Za-z]{1,3}|[0-9]{1,20}")  # "Go" is not meant as a part of "Django".
_LAYER = "CASE WHEN r.pinned THEN 'pin' ELSE 'record' END"
_HAS_WORDS = "(lower(r.text) LIKE ALL (%(patterns)s::text[]) AND r.text ~* ALL (%(whole)s::text[]))"
_RECORDS_MATCHING = f"""
SELECT {_LAYER} AS layer, {_IS_WANTED} AS is_wanted,
    strpos(lower(r.text), lower(%(words)s)) > 0 AND {_HAS_WORDS} AS is_exact,
    {_HAS_WORDS} OR r.id = ANY (%(stemmed)s::uuid[]) AS has_words,
    string_agg(r.id::text, ' ' ORDER BY r.valid_from DESC, r.id) AS ids
{_RECORDS} AND (r.id = ANY (%(nominees)s::uuid[]) OR {_HAS_WORDS}) GROUP BY 1, 2, 3, 4
"""
# `position >= 0` admits the index on `said_at`.
_TURN_IN_SCOPE = """
t.tenant_id = %(tenant)s AND t.position >= 0 AND t.expires_at IS NULL
AND (t.scope_id = ANY (%(scopes)s) OR t.agent = %(agent)s)
"""
_TURN_HAS_WORDS = "strpos(lower(t.text), lower(%(words)s)) > 0"
_TURN_LAYER = "CASE t.role WHEN 'summary' THEN 'summary' ELSE 'turn' END"
# One short index scan for each scope, so that a page costs the same after years of talk.
_LATEST_TURNS = """
SELECT t.id::text, t.session_id, t.scope_id, t.said_at
FROM unnest(%(searched)s::bigint[]) AS s (id), LATERAL (
    SELECT t.id, t.session_id, t.scope_id, t.said_at, t.position FROM keepwell.turns t
    WHERE t.scope_id = s.id AND {} ORDER BY t.said_at DESC, t.position DESC, t.id
    LIMIT %(start)s + %(size)s
) AS t ORDER BY t.said_at DESC, t.position DESC, t.id OFFSET %(start)s LIMIT %(size)s
"""
_IS_LAST = """
(SELECT max(position) FROM keepwell.turns
 WHERE (session_id, tenant_id, scope_id) = (t.session_id, t.tenant_id, t.scope_id)) = t.position
"""


def count_records(tx: Transaction, criteria: Criteria) -> list[Row]:
    """The `size` of each `layer`, in two parts: by whether its state `is_wanted`."""
    return tx.rows(
        f"SELECT {_LAYER} AS layer, {_IS_WANTED} AS is_wanted, count(*) AS size {_RECORDS}"
        " GROUP BY 1, 2",
        **_values(tx, criteria),
    )


def latest_records(
    tx: Transaction, criteria: Criteria, layer: str, start: int, size: int
) -> list[str]:
    rows = tx.rows(
        f"SELECT id::text FROM (SELECT r.id {_RECORDS} AND {_LAYER} = %(layer)s AND {_IS_WANTED}"
        " ORDER BY r.valid_from DESC, r.id OFFSET %(start)s LIMIT %(size)s) AS page",
        **_values(tx, criteria, layer=layer, start=start, size=size),
    )
    return [row["id"] for row in rows]


def records_matching(
    tx: Transaction, criteria: Criteria, stemmed: Sequence[str], close: Sequence[str]
) -> list[Row]:
    """Records in any state that have the words or are nominated, as groups of `ids`, newest first.

    `stemmed` have the words in some other form, and `close` only their meaning.
    """
    rows = tx.rows(
        _RECORDS_MATCHING,
        patterns=[f"%{_literal(word)}%" for word in criteria.words.lower().split()],
        whole=[rf"\m{word}\M" for word in criteria.words.split() if _SHORT.fullmatch(word)],
        stemmed=_array(stemmed),
        nominees=_array([*stemmed, *close]),
        **_values(tx, criteria),
    )
    return [row | {"ids": row["ids"].split()} for row in rows]


def count_turns(tx: Transaction, criteria: Criteria) -> dict[str, int]:
    """By layer. With words, this and `latest_turns` read every turn."""
    [row] = tx.rows(
        "SELECT count(*) AS both, count(*) FILTER (WHERE t.role = 'summary') AS summary"
        f" FROM keepwell.turns t WHERE {_turn_condition(criteria)}",
        **_values(tx, criteria),
    )
    return {"summary": row["summary"], "turn": row["both"] - row["summary"]}


def latest_turns(
    tx: Transaction, criteria: Criteria, layer: str, start: int, size: int
) -> list[str]:
    rows = tx.rows(
        _LATEST_TURNS.format(f"{_turn_condition(criteria)} AND {_TURN_LAYER} = %(layer)s"),
        **_values(tx, criteria, layer=layer, start=start, size=size),
    )
    return [row["id"] for row in rows]


def latest_conversations(
    tx: Transaction, criteria: Criteria, start: int, size: int
) -> list[LastTurn]:
    rows = tx.rows(
        _LATEST_TURNS.format(f"{_turn_condition(criteria)} AND {_IS_LAST}"),
        **_values(tx, criteria, start=start, size=size),
    )
    return [
        LastTurn(row["id"], row["session_id"], tx.labels_of(row["scope_id"]), row["said_at"])
        for row in rows
    ]


def turns_among(tx: Transaction, criteria: Criteria, ids: Sequence[str]) -> set[str]:
    """Those of `ids` that are in the criteria's scope, and have its words side by side."""
    rows = tx.rows(
        "SELECT t.id::text FROM keepwell.turns t"
        " WHERE t.tenant_id = %(tenant)s AND t.id = ANY (%(ids)s::uuid[])"
        f" AND (t.scope_id = ANY (%(scopes)s) OR t.agent = %(agent)s) AND {_TURN_HAS_WORDS}",
        **_values(tx, criteria, ids=_array(ids)),
    )
    return {row["id"] for row in rows}


def agents(tx: Transaction) -> list[str]:
    """The agents that conversations were held with."""
    rows = tx.rows(
        "SELECT DISTINCT agent FROM keepwell.turns"
        " WHERE tenant_id = %(tenant)s AND position <= 4 AND agent IS NOT NULL"
    )
    return [row["agent"] for row in rows]


def _turn_condition(criteria: Criteria) -> str:
    """Naming a column that the index lacks, even in vain, would have every row fetched."""
    return _TURN_IN_SCOPE + (f" AND {_TURN_HAS_WORDS}" if criteria.words else "")


def _values(tx: Transaction, criteria: Criteria, **others: object) -> Row:
    scopes = [scope.id for scope in tx.visible if criteria.admits(scope.labels)]
    return {
        "scopes": scopes,
        "searched": [scope.id for scope in tx.visible] if criteria.agent else scopes,
        "agent": criteria.agent,
        "words": criteria.words,
        "kind": criteria.kind,
        "origin": criteria.origin,
        "states": {"": list(CURRENT), "any": None}.get(criteria.state, [criteria.state]),
        **others,
    }


def _literal(word: str) -> str:
    return word.replace("\\", r"\\").replace("%", r"\%").replace("_", r"\_")


def _array(ids: Sequence[str]) -> str:
    """Thousands of ids are sent far more quickly as one text."""
    return f"{{{','.join(ids)}}}"
