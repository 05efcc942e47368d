"""Deriving a conversation's journal entry. It is never stored, so it cannot outlive its turns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from keepwell.db import consolidation, journal
from keepwell.db.journal import Occurrence
from keepwell.db.transaction import Transaction
from keepwell.domain.action import SLASH_COMMAND, Action, ActionStatus, Commit, Todo, TodoStatus
from keepwell.domain.journal import JournalEntry
from keepwell.domain.record import Source
from keepwell.domain.turn import Role, Turn
from keepwell.journal.failures import failures
from keepwell.journal.paths import is_absolute, relative, resolved

_REQUEST_CHARS = 500
_LAST_WORDS_CHARS = 1500
_OPEN = (TodoStatus.IN_PROGRESS, TodoStatus.PENDING)


def find(
    tx: Transaction,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    path: str | None = None,
    session: str | None = None,
    limit: int = 20,
) -> list[JournalEntry]:
    """The entries of the latest conversations, each for its part between the two times."""
    path = path and resolved(path, None).strip("/")
    found = journal.active(tx, since=since, until=until, path=path, session=session, limit=limit)
    return [entry for one in found if (entry := entry_of(tx, one, since, until))]


def entry_of(
    tx: Transaction, where: Occurrence, since: datetime | None = None, until: datetime | None = None
) -> JournalEntry | None:
    """The entry for a conversation, or for its part between two times. None if that is empty."""
    if not (excerpt := journal.excerpt(tx, where, since, until)):
        return None
    actions, dialogue = excerpt.actions, _quotable(tx, excerpt.dialogue)
    done = [action for action in actions if action.status is ActionStatus.SUCCEEDED]
    folder = _root([action.folder for action in actions if action.folder])
    prompts = [_cited(turn, _REQUEST_CHARS) for turn in dialogue if turn.role is Role.USER]
    replies = [_cited(turn, _LAST_WORDS_CHARS) for turn in dialogue if turn.role is not Role.USER]
    requests = [(one.at, one.command) for one in actions if one.tool == SLASH_COMMAND]
    arguments = {(at, (command or "").partition(" ")[2]) for at, command in requests}
    # A slash command's arguments are stored as a turn too.
    requests += [asked for one in prompts if (asked := (one.said_at, one.quote)) not in arguments]
    return JournalEntry(
        session_id=where.session_id,
        scope=where.scope,
        started_at=excerpt.started_at,
        ended_at=excerpt.ended_at,
        agent=_last([*(turn.agent for turn in excerpt.dialogue), *(one.agent for one in actions)]),
        branch=_last(action.branch for action in actions),
        folder=folder,
        asked=tuple(text for _, text in sorted(requests, key=lambda r: r[0] or where.at) if text),
        files=_files(done, folder),
        removed=_removed(done, folder),
        failures=tuple(failures(actions, folder)),
        commits=_commits(actions),
        todos=_open_todos(done),
        last_words=_last(reply.quote for reply in replies),
        sources=(*prompts, *replies),
    )


def _quotable(tx: Transaction, dialogue: list[Turn]) -> list[Turn]:
    """Without the turns behind an ended record or a dropped plan, and the replies to them."""
    ids = [turn.id for turn in dialogue]
    cited = consolidation.records_citing(tx, ids)
    ended = {source.turn_id for record in cited if not record.holds for source in record.sources}
    ended |= consolidation.reversed_by(tx, ids).keys()
    return [
        turn
        for turn, before in zip(dialogue, [None, *ids], strict=False)
        if turn.id not in ended and (turn.role is Role.USER or not before or before not in ended)
    ]


def _cited(turn: Turn, chars: int) -> Source:
    """The start of a turn. A user's own words come first, if a paste stands before them."""
    start = turn.own_spans[0][0] if turn.own_spans and len(turn.text) > chars else 0
    return turn.source((start, min(start + chars, len(turn.text))))


def _root(folders: Sequence[str]) -> str | None:
    """The folder where the work began, or the highest above it that the work reached."""
    above = (folder for folder in folders if f"{folders[0]}/".startswith(f"{folder}/"))
    return min(above, key=len, default=None)


def _last(values: Iterable[str | None]) -> str | None:
    return next(filter(None, reversed(list(values))), None)


def _files(done: Sequence[Action], folder: str | None) -> tuple[str, ...]:
    changes = Counter(relative(path, folder) for action in done for path in action.files)
    return tuple(sorted(changes, key=lambda path: (is_absolute(path), -changes[path])))


def _removed(done: Sequence[Action], folder: str | None) -> tuple[str, ...]:
    is_gone: dict[str, bool] = {}
    for action in done:
        is_gone |= dict.fromkeys(action.removed, True) | dict.fromkeys(action.files, False)
    return tuple(relative(path, folder) for path, gone in is_gone.items() if gone)


def _commits(actions: Sequence[Action]) -> tuple[Commit, ...]:
    """A commit that git printed was made, even if the push that followed it failed."""
    return tuple(
        commit
        for action in actions
        for commit in action.commits
        if commit.sha or (commit.subject and action.status is ActionStatus.SUCCEEDED)
    )


def _open_todos(done: Sequence[Action]) -> tuple[Todo, ...]:
    listed: dict[object, Todo] = {}
    for todos in (action.todos for action in done if action.todos is not None):
        if not any(todo.id for todo in todos):
            listed = dict(enumerate(todos))
        for todo in (todo for todo in todos if todo.id):
            listed[todo.id] = replace(todo, text=todo.text or listed.get(todo.id, todo).text)
    return tuple(todo for todo in listed.values() if todo.status in _OPEN and todo.text)
