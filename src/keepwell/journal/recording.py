"""Checking actions and storing them, with each result joined to its call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from keepwell.db import actions, pauses, sessions
from keepwell.db.transaction import Transaction
from keepwell.domain.action import Action, ActionStatus
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.marker import without_injected
from keepwell.domain.text import storable
from keepwell.domain.timestamps import timestamp_argument
from keepwell.journal import commands
from keepwell.journal.paths import resolved
from keepwell.language.authorship import PRIVATE
from keepwell.secrets import mask

_COMMAND_CHARS = 1000
_ERROR_LINES, _ERROR_CHARS = 5, 500
_LINE_CHARS = 300
_PATH_CHARS = 1000
_MOST_FILES, _MOST_ITEMS = 200, 50

_ACTION = TypeAdapter(Action)


def checked_action(given: Action | Mapping[str, Any]) -> Action:
    """An action as it will be stored: masked, bounded, and with what its command changes."""
    action = _parsed(asdict(given) if isinstance(given, Action) else given)
    effects = commands.effects(action.command or "", action.folder)
    error = "\n".join(_kept(action.error, _ERROR_CHARS).splitlines()[:_ERROR_LINES])
    commits = action.commits or effects.commits
    return Action(
        id=text_argument("Its id", action.id),
        tool=_kept(action.tool),
        status=action.status,
        at=action.at,
        agent=_kept(action.agent) or None,
        branch=_kept(action.branch) or None,
        folder=resolved(_kept(action.folder, _PATH_CHARS), None) if action.folder else None,
        command=_kept(action.command, _COMMAND_CHARS) or None,
        files=_paths([*action.files, *effects.files], action.folder),
        removed=_paths([*action.removed, *effects.removed], action.folder),
        error=error or None,
        commits=tuple(
            replace(one, subject=_kept(one.subject), sha=_kept(one.sha) or None)
            for one in commits[:_MOST_ITEMS]
        ),
        todos=action.todos
        and tuple(
            replace(one, text=_kept(one.text), id=_kept(one.id) or None)
            for one in action.todos[:_MOST_ITEMS]
        ),
    )


def store(tx: Transaction, session: str, temporary: bool, given: Sequence[Action]) -> int:
    """Store the calls that are new and the results of known calls. Says how many were new."""
    scope_id = tx.open_scope("record", tx.scope)
    if temporary or not given or sessions.lock(tx, scope_id, session, temporary=False):
        return 0
    stored = {one.id: one for one in actions.in_session(tx, session, {one.id for one in given})}
    joined, now = dict(stored), tx.now()
    for action in given:
        if action.id in joined:
            joined[action.id] = _with_result(joined[action.id], action)
        elif action.tool:
            joined[action.id] = replace(action, at=action.at or now)
    changed = [joined[id] for id, before in stored.items() if joined[id] != before]
    actions.update(tx, session, changed)
    new = [action for id, action in joined.items() if id not in stored]
    if new := new and _allowed(tx, scope_id, session, new):
        actions.insert(tx, scope_id, session, new)
    return len(new)


def _with_result(call: Action, result: Action) -> Action:
    """Output is believed only where the call leads one to expect it: a file can say anything."""
    if result.status is ActionStatus.STARTED:
        return call
    status = result.status
    # `pytest | tail` succeeds whatever the tests do.
    if status is ActionStatus.SUCCEEDED and result.error and commands.is_check(call.command or ""):
        status = ActionStatus.FAILED
    return replace(
        call,
        status=status,
        error=result.error if status is ActionStatus.FAILED else None,
        files=result.files or call.files,
        removed=result.removed or call.removed,
        commits=call.commits and (result.commits or call.commits),
        todos=call.todos and (result.todos or call.todos),
    )


def _allowed(tx: Transaction, scope_id: int, session: str, new: list[Action]) -> list[Action]:
    """Without those that were deleted before, done in a pause, or done for a private prompt."""
    digests = {action.id: actions.digest_of(session, action.id) for action in new}
    buried = sessions.buried_digests(tx, list(digests.values()))
    private = [*actions.off_the_record(tx, scope_id, session, PRIVATE), *pauses.intervals(tx)]
    return [
        action
        for action in new
        if action.at and digests[action.id] not in buried
        if not any(start <= action.at and not (end and end <= action.at) for start, end in private)
    ]


def _parsed(fields: object) -> Action:
    if not isinstance(fields, Mapping):
        raise InvalidInput(f"An action is a mapping with id and tool, not {type(fields).__name__}.")
    if unknown := fields.keys() - Action.__dataclass_fields__.keys():
        raise InvalidInput(f"An action has no field {min(map(str, unknown))[:40]!r}.")
    at = timestamp_argument("Its time", fields["at"]) if fields.get("at") else None
    try:
        return _ACTION.validate_python({**fields, "at": at})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def _kept(text: str | None, limit: int = _LINE_CHARS) -> str:
    return mask(without_injected(storable(text)))[:limit] if text else ""


def _paths(paths: Iterable[str], folder: str | None) -> tuple[str, ...]:
    distinct = dict.fromkeys(resolved(path, folder) for path in paths if path)
    return tuple(_kept(path, _PATH_CHARS) for path in list(distinct)[:_MOST_FILES])
