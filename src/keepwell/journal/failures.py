"""Which commands failed, and what was done before they passed."""

from collections.abc import Sequence
from dataclasses import replace

from keepwell.domain.action import SLASH_COMMAND, Action, ActionStatus
from keepwell.domain.journal import Failure
from keepwell.journal import commands
from keepwell.journal.paths import relative

_MOST_COMMANDS = 3


def failures(actions: Sequence[Action], folder: str | None) -> list[Failure]:
    """One for each error that a command gave until it passed, in order.

    A search that finds nothing is no failure, and neither is a one-off command that was given up.
    """
    found: list[Failure] = []
    unsolved: dict[tuple[commands.Task, str], Failure] = {}
    for action in actions:
        is_command = action.command and action.tool != SLASH_COMMAND
        tasks = commands.tasks(action.command or "") if is_command else ()
        main = commands.main_task(action.command or "")
        if action.status is ActionStatus.FAILED and main and action.command and action.at:
            failure = Failure(command=action.command, error=action.error or "", at=action.at)
            unsolved.setdefault((main, failure.error), failure)
        if action.status is not ActionStatus.SUCCEEDED:
            continue
        files = [relative(path, folder) for path in (*action.files, *action.removed)]
        for key, failure in list(unsolved.items()):
            changed = tuple(dict.fromkeys([*failure.files_changed, *files]))
            run = failure.commands_run
            if any(commands.covers(task, key[0]) for task in tasks):
                # With nothing done in between, the way it was run this time is what helped.
                is_same = changed or run or action.command == failure.command
                run = run if is_same else (str(action.command),)
                found.append(replace(failure, passed=True, files_changed=changed, commands_run=run))
                del unsolved[key]
                continue
            if tasks and action.command and not commands.is_check(action.command):
                run = (*run, action.command)[-_MOST_COMMANDS:]
            unsolved[key] = replace(failure, files_changed=changed, commands_run=run)
    latest = {task: failure for (task, _), failure in unsolved.items()}
    found += [
        replace(failure, files_changed=(), commands_run=())
        for failure in latest.values()
        if commands.is_check(failure.command)
    ]
    return sorted(found, key=lambda failure: failure.at)
