"""Queries on actions."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime

from psycopg.types.json import Jsonb

from keepwell.db.transaction import Row, Transaction
from keepwell.domain.action import Action, ActionStatus, Commit, Todo, TodoStatus
from keepwell.domain.text import digest

COLUMNS = """
a.id, a.tool, a.status, a.at, a.agent, a.branch, a.folder, a.command, a.files, a.removed, a.error,
a.commits, a.todos
"""
_IN_SESSION = """
FROM keepwell.actions a JOIN keepwell.scopes s USING (tenant_id, scope_id)
WHERE tenant_id = %(tenant)s AND s.labels = %(scope)s AND a.session_id = %(session)s
"""
_INSERT = """
INSERT INTO keepwell.actions (
    tenant_id, scope_id, session_id, id, position, tool, status, at, agent, branch, folder, command,
    files, removed, error, commits, todos, tombstone
) VALUES (
    %(tenant)s, %(scope_id)s, %(session)s, %(id)s, %(position)s, %(tool)s, %(status)s, %(at)s,
    %(agent)s, %(branch)s, %(folder)s, %(command)s, %(files)s, %(removed)s, %(error)s, %(commits)s,
    %(todos)s, keepwell.tombstone(%(digest)s)
)
"""
_UPDATE = """
UPDATE keepwell.actions a
SET status = %(status)s, files = %(files)s, removed = %(removed)s, error = %(error)s,
    commits = %(commits)s, todos = %(todos)s
FROM keepwell.scopes s
WHERE (a.tenant_id, a.session_id, a.id) = (%(tenant)s, %(session)s, %(id)s)
  AND (s.tenant_id, s.scope_id) = (a.tenant_id, a.scope_id) AND s.labels = %(scope)s
"""
_OFF_THE_RECORD = """
SELECT said_at, next_at FROM (
    SELECT said_at, text, lead(said_at) OVER (ORDER BY said_at, position) AS next_at
    FROM keepwell.turns
    WHERE (session_id, tenant_id, scope_id) = (%(session)s, %(tenant)s, %(scope_id)s)
      AND role = 'user'
) AS prompts WHERE strpos(text, %(private)s) > 0
"""


def digest_of(session: str, action_id: str) -> bytes:
    """What a deleted action's tombstone is made from."""
    return digest(session, action_id, "action")


def in_session(tx: Transaction, session: str, ids: Collection[str] | None = None) -> list[Action]:
    """The actions of a session in the handle's own scope, or those with these `ids`, in order."""
    chosen = "" if ids is None else "AND a.id = ANY (%(ids)s)"
    rows = tx.rows(
        f"SELECT {COLUMNS} {_IN_SESSION} {chosen} ORDER BY a.at, a.position",
        scope=Jsonb(tx.scope),
        session=session,
        ids=list(ids or ()),
    )
    return [to_action(row) for row in rows]


def visible(tx: Transaction) -> list[Row]:
    """Every action that the handle sees, with its session and scope."""
    return tx.rows(
        f"SELECT a.session_id, s.labels AS scope, {COLUMNS} FROM keepwell.actions a"
        " JOIN keepwell.scopes s USING (tenant_id, scope_id) WHERE tenant_id = %(tenant)s"
        " ORDER BY a.at, a.position"
    )


def off_the_record(
    tx: Transaction, scope_id: int, session: str, private: str
) -> list[tuple[datetime, datetime | None]]:
    """The times from each prompt with the mark `private` until the next prompt, if there is one."""
    rows = tx.rows(_OFF_THE_RECORD, scope_id=scope_id, session=session, private=private)
    return [(row["said_at"], row["next_at"]) for row in rows]


def insert(tx: Transaction, scope_id: int, session: str, actions: Sequence[Action]) -> None:
    """Add `actions` to the end of a session that this transaction has locked."""
    first = tx.value(
        f"SELECT coalesce(max(a.position), 0) + 1 {_IN_SESSION}",
        scope=Jsonb(tx.scope),
        session=session,
    )
    rows = (
        {**_values(session, action), "scope_id": scope_id, "position": position}
        for position, action in enumerate(actions, first)
    )
    tx.run_many(_INSERT, rows)


def update(tx: Transaction, session: str, actions: Sequence[Action]) -> None:
    """Store the results of calls that are stored already."""
    tx.run_many(_UPDATE, ({**_values(session, one), "scope": Jsonb(tx.scope)} for one in actions))


def to_action(row: Row) -> Action:
    """The action in a row of `COLUMNS`."""
    todos = row["todos"]
    return Action(
        id=row["id"],
        tool=row["tool"],
        status=ActionStatus(row["status"]),
        at=row["at"],
        agent=row["agent"],
        branch=row["branch"],
        folder=row["folder"],
        command=row["command"],
        files=tuple(row["files"]),
        removed=tuple(row["removed"]),
        error=row["error"],
        commits=tuple(Commit(**commit) for commit in row["commits"]),
        todos=None
        if todos is None
        else tuple(Todo(todo["text"], TodoStatus(todo["status"]), todo["id"]) for todo in todos),
    )


def _values(session: str, action: Action) -> dict[str, object]:
    values = asdict(action)
    return values | {
        "session": session,
        "digest": digest_of(session, action.id),
        "status": action.status.value,
        "files": list(action.files),
        "removed": list(action.removed),
        "commits": Jsonb(values["commits"]),
        "todos": None if action.todos is None else Jsonb(values["todos"]),
    }
