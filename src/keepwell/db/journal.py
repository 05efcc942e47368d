"""Queries that find conversations for the journal, and read what it says of each."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from keepwell.db import actions
from keepwell.db.sessions import TURN_COLUMNS, to_turn
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.action import SLASH_COMMAND, Action
from keepwell.domain.scope import Scope
from keepwell.domain.turn import Turn

_VISIBLE = "tenant_id = %(tenant)s AND scope_id = ANY (%(scopes)s)"
_OF_SESSION = f"{_VISIBLE} AND session_id = %(session)s"
_IN_RANGE = """
{0} >= coalesce(%(since)s::timestamptz, '-infinity')
AND {0} < coalesce(%(until)s::timestamptz, 'infinity')
"""
_TURNS_IN_RANGE = f"expires_at IS NULL AND {_IN_RANGE.format('said_at')}"
_ACTIONS_IN_RANGE = _IN_RANGE.format("at")
_ANY_SESSION = "coalesce(session_id = %(session)s, true)"
_CHANGES_PATH = """
status = 'succeeded' AND EXISTS (
    SELECT FROM unnest(files || removed) AS file
    WHERE strpos('/' || file || '/', '/' || %(path)s || '/') > 0
       OR right(%(path)s, length(file) + 1) = '/' || file
)
"""
_ACTIVE = f"""
SELECT session_id, scope_id, max(at) AS at FROM (
    SELECT session_id, scope_id, said_at AS at FROM keepwell.turns
    WHERE {_VISIBLE} AND {_ANY_SESSION} AND {_TURNS_IN_RANGE}
    UNION ALL
    SELECT session_id, scope_id, at FROM keepwell.actions
    WHERE {_VISIBLE} AND {_ANY_SESSION} AND {_ACTIONS_IN_RANGE}
) AS events GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT %(limit)s
"""
_CHANGING = f"""
SELECT session_id, scope_id, max(at) AS at FROM keepwell.actions
WHERE {_VISIBLE} AND {_ANY_SESSION} AND {_ACTIONS_IN_RANGE} AND {_CHANGES_PATH}
GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT %(limit)s
"""
# One short index scan for each scope, so that a hand-off costs the same after years of work.
_LAST_WORKED = """
SELECT a.* FROM unnest(%(scopes)s::bigint[]) AS s (id), LATERAL (
    SELECT session_id, scope_id, at FROM keepwell.actions
    WHERE tenant_id = %(tenant)s AND scope_id = s.id AND session_id <> ALL (%(others)s::text[])
      AND (NOT %(changed)s OR (status = 'succeeded' AND files <> '{}'))
    ORDER BY at DESC LIMIT 1
) AS a ORDER BY at DESC, session_id LIMIT 1
"""
_SPAN = f"""
SELECT min(at) AS first, max(at) AS last FROM (
    SELECT said_at AS at FROM keepwell.turns WHERE {_OF_SESSION} AND {_TURNS_IN_RANGE}
    UNION ALL SELECT at FROM keepwell.actions WHERE {_OF_SESSION} AND {_ACTIONS_IN_RANGE}
) AS events
"""
_DIALOGUE = f"""
SELECT * FROM (
    SELECT {TURN_COLUMNS} FROM keepwell.turns t
    WHERE {_OF_SESSION} AND {_TURNS_IN_RANGE} AND role = 'user'
    UNION ALL (
        SELECT {TURN_COLUMNS} FROM keepwell.turns t
        WHERE {_OF_SESSION} AND {_TURNS_IN_RANGE} AND role = 'assistant'
        ORDER BY said_at DESC, position DESC LIMIT 1
    )
) AS dialogue ORDER BY said_at, position
"""
_PASTES = f"""
SELECT session_id, scope_id, said_at AS at FROM (
    SELECT t.* FROM (
        SELECT session_id, scope_id FROM keepwell.actions WHERE {_VISIBLE} AND files <> '{{}}'
        GROUP BY 1, 2 ORDER BY max(at) DESC LIMIT 200
    ) AS worked JOIN keepwell.turns t USING (session_id, scope_id)
    WHERE t.tenant_id = %(tenant)s AND t.role = 'user' AND t.expires_at IS NULL
) AS prompts
WHERE EXISTS (SELECT FROM unnest(%(words)s::text[]) AS words WHERE strpos(text, words) > 0)
ORDER BY at DESC LIMIT 5
"""


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A conversation, and the time at which what was looked for happened in it."""

    session_id: str
    scope: Scope
    at: datetime


@dataclass(frozen=True, slots=True)
class ConversationPart:
    """A part of a conversation: its prompts with the last reply, and its actions."""

    started_at: datetime
    ended_at: datetime
    dialogue: list[Turn]
    actions: list[Action]


def active(
    tx: Transaction,
    *,
    since: datetime | None,
    until: datetime | None,
    path: str | None,
    session: str | None,
    limit: int,
) -> list[Occurrence]:
    """The conversations that went on, or changed `path`, between two times. The latest is first."""
    rows = tx.rows(
        _CHANGING if path else _ACTIVE,
        scopes=_scope_ids(tx),
        since=since,
        until=until,
        path=path,
        session=session,
        limit=limit,
    )
    # After a project merge, one conversation can lie in two scopes that have the same labels.
    found = {(one.session_id, str(one.scope)): one for one in reversed(_occurrences(tx, rows))}
    return sorted(found.values(), key=lambda one: one.at, reverse=True)


def last_worked(
    tx: Transaction, *, other_than: Collection[str] = (), changed_files: bool = False
) -> Occurrence | None:
    """The latest action in the handle's project. One that has no project sees none's."""
    project = tx.scope.get("project")
    scopes = [one.id for one in tx.visible if project in (None, one.labels.get("project"))]
    rows = tx.rows(_LAST_WORKED, scopes=scopes, others=list(other_than), changed=changed_files)
    return next(iter(_occurrences(tx, rows)), None)


def has_reply(tx: Transaction, session: str) -> bool:
    query = f"SELECT true FROM keepwell.turns WHERE {_OF_SESSION} AND role = 'assistant' LIMIT 1"
    return bool(tx.value(query, scopes=_scope_ids(tx), session=session))


def has_used_tools(tx: Transaction, session: str) -> bool:
    query = f"SELECT true FROM keepwell.actions WHERE {_OF_SESSION} AND tool <> %(typed)s LIMIT 1"
    return bool(tx.value(query, scopes=_scope_ids(tx), session=session, typed=SLASH_COMMAND))


def errors(tx: Transaction, limit: int) -> list[tuple[Occurrence, str]]:
    """The latest commands that failed, each with its error."""
    rows = tx.rows(
        f"SELECT session_id, scope_id, at, error FROM keepwell.actions WHERE {_VISIBLE}"
        " AND command IS NOT NULL AND error IS NOT NULL ORDER BY at DESC LIMIT %(limit)s",
        scopes=_scope_ids(tx),
        limit=limit,
    )
    return list(zip(_occurrences(tx, rows), [row["error"] for row in rows], strict=True))


def closed_todos(tx: Transaction, since: datetime) -> set[str]:
    """The texts of the to-dos that were completed or cancelled after a time."""
    rows = tx.rows(
        "SELECT DISTINCT todo ->> 'text' AS text FROM keepwell.actions,"
        f" jsonb_array_elements(todos) AS todo WHERE {_VISIBLE} AND at > %(since)s"
        " AND todo ->> 'status' IN ('completed', 'cancelled')",
        scopes=_scope_ids(tx),
        since=since,
    )
    return {row["text"] for row in rows}


def prompts_containing(tx: Transaction, words: list[str]) -> list[Occurrence]:
    """The latest prompts that hold one of `words`, in recent conversations that changed files."""
    return _occurrences(tx, tx.rows(_PASTES, scopes=_scope_ids(tx), words=words))


def excerpt(
    tx: Transaction, where: Occurrence, since: datetime | None, until: datetime | None
) -> ConversationPart | None:
    """What happened in a conversation between two times, if anything did."""
    values = {
        "scopes": [one.id for one in tx.visible if one.labels == where.scope],
        "session": where.session_id,
        "since": since,
        "until": until,
    }
    [span] = tx.rows(_SPAN, **values)
    if span["first"] is None:
        return None
    done = tx.rows(
        f"SELECT {actions.COLUMNS} FROM keepwell.actions a"
        f" WHERE {_OF_SESSION} AND {_ACTIONS_IN_RANGE} ORDER BY at, position",
        **values,
    )
    dialogue = [to_turn(tx, row) for row in tx.rows(_DIALOGUE, **values)]
    return ConversationPart(
        span["first"], span["last"], dialogue, list(map(actions.to_action, done))
    )


def _scope_ids(tx: Transaction) -> list[int]:
    return [scope.id for scope in tx.visible]


def _occurrences(tx: Transaction, rows: list[Row]) -> list[Occurrence]:
    return [Occurrence(row["session_id"], tx.labels_of(row["scope_id"]), row["at"]) for row in rows]
