"""Whether the hooks can do their job, for `keepwell doctor`."""

import shlex
import shutil
import time
from contextlib import suppress
from pathlib import Path

from keepwell.agents.hook.paths import LOG, SPOOL, home_path
from keepwell.agents.install import claude_code

_STUCK_SECONDS = 600
_REINSTALL = "Run `keepwell install claude-code`."


def check() -> list[tuple[bool, str]]:
    """Each finding: whether all is well, and a message that gives the fix if not."""
    return [_installation(), _spool(Path(home_path(), "hooks"))]


def _installation() -> tuple[bool, str]:
    try:
        commands = claude_code.installed_commands()
        programs = {shlex.split(command)[0] for command in commands.values() if command}
    except (OSError, ValueError) as error:
        return False, f"Claude Code's settings cannot be read: {error}. Fix them."
    if not programs:
        return True, "The Claude Code hooks are not installed."
    if missing := [event for event, command in commands.items() if not command]:
        return False, f"Claude Code has no hook for {', '.join(missing)}. {_REINSTALL}"
    if gone := [program for program in programs if not shutil.which(program)]:
        return False, f"The Claude Code hooks run {gone[0]}, which is gone. {_REINSTALL}"
    return True, "The Claude Code hooks are installed."


def _spool(folder: Path) -> tuple[bool, str]:
    stuck = 0
    for path in (folder / SPOOL).glob("*.json"):
        with suppress(FileNotFoundError):
            stuck += path.stat().st_mtime < time.time() - _STUCK_SECONDS
    if not stuck:
        return True, "No hook event is overdue."
    return False, (
        f"Hook events that are overdue for capture: {stuck:,}. See {folder / LOG}, run"
        " `keepwell stop`, and send a prompt."
    )
