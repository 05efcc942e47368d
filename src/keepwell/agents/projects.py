"""Keeping a repository's memory when it gains a remote or its folder moves.

Without a remote, a project is named after its path. That name is noted in the git directory, so it
travels with the repository, and is merged into the new name once they differ. Where it is not sure
that two names are one project, the user is told how to merge them.
"""

import json
import secrets
import shlex
from contextlib import suppress
from pathlib import Path

from keepwell.agents.capture.controls import Controls
from keepwell.agents.hook.paths import home_path, hooks_folder
from keepwell.agents.hook.spool import write_private
from keepwell.agents.memory_md.managed import follow_move
from keepwell.domain.errors import AccessDenied
from keepwell.domain.text import digest
from keepwell.memory import Memory
from keepwell.sessions.project import NAME_FILE, git_directory, noted_name, project_of
from keepwell.store import Store

# In a git directory: where it last was. A project that is named after a remote needs this too.
_PLACE_FILE = "keepwell-place"


def follow_project(store: Store, user: str, folder: Path) -> str | None:
    """Call this before naming a folder's project. It gives what the user should be told."""
    directory = git_directory(folder)
    if directory is None:
        return _follow_plain_folder(store.scope(user=user), folder.resolve())
    _follow_place(directory)
    noted, name = noted_name(directory), project_of(folder)
    if noted == name:
        return None
    if _vacated(name).exists():  # The name now stands for the repository that was here before.
        name = f"{directory}#{secrets.token_hex(3)}"
    former = _former_names(directory, noted) - {name}
    _move_local_settings(former, name, directory)
    memory, notice = store.scope(user=user), None
    try:
        if former:
            notice = _merge(memory, former, name)
        elif noted and not _place_of(noted).is_absolute():
            notice = _left_behind(memory, noted, name)
    except AccessDenied:  # The name is not noted, so that an admin's next command here merges.
        merge = shlex.join(["keepwell", "project", "merge", noted, name])
        return f"This project has a new name. An admin can run `{merge}`." if noted else None
    with suppress(OSError):  # A repository that cannot be written to does not move either.
        (directory / NAME_FILE).write_text(f"{name}\n")
    return notice


def _follow_place(directory: Path) -> None:
    """Managed files move with their repository. Those of a copy's original stay its own."""
    noted = noted_name(directory, _PLACE_FILE)
    if noted == str(directory):
        return
    if noted and noted_name(Path(noted), _PLACE_FILE) != noted:
        follow_move(_folder(), Path(noted).parent, directory.parent)
    with suppress(OSError):
        (directory / _PLACE_FILE).write_text(f"{directory}\n", errors="replace")


def _follow_plain_folder(memory: Memory, folder: Path) -> str | None:
    """A renamed folder keeps its inode. A new one can get a deleted one's, so nothing is merged."""
    try:
        status = folder.stat()
        note = _folder() / "folders" / f"{status.st_dev}-{status.st_ino}"
        was_at = Path(json.loads(note.read_bytes())) if note.exists() else None
        if was_at != folder and _folder().parent.is_dir():
            hooks_folder(home_path())
            write_private(note, str(folder))
    except OSError:
        return None
    if was_at is None or was_at.exists():
        return None
    follow_move(_folder(), was_at, folder)
    return _left_behind(memory, str(was_at), project_of(folder))


def _left_behind(memory: Memory, old: str, name: str) -> str | None:
    guess = f"This project appears to have been {old}"
    if Controls(_folder()).excludes(old):
        return f"{guess}, which is excluded. To exclude it too, run `keepwell capture exclude`."
    with suppress(AccessDenied):  # Such a key cannot tell whether there is any memory.
        if not any(scope.get("project") == old for scope in memory.scopes()):
            return None
    merge = shlex.join(["keepwell", "project", "merge", old, name])
    return f"{guess}. To bring that memory along, run `{merge}`."


def _merge(memory: Memory, former: set[str], name: str) -> str | None:
    notice = None
    for old in former & {scope.get("project", "") for scope in memory.scopes()}:
        run_id = memory.merge_projects(old, name, apply=True).run_id
        hooks_folder(home_path())
        write_private(_vacated(old), old)
        notice = f"This project was {old}. Its memory came along (`keepwell undo {run_id}`)."
    return notice


def _move_local_settings(former: set[str], name: str, directory: Path) -> None:
    """An excluded project stays excluded, and its managed files stay managed."""
    controls = Controls(_folder())
    for old in former:
        if controls.excludes(old):
            controls.exclude(name)
        if (was_at := _place_of(old)).name == directory.name and was_at != directory:
            follow_move(_folder(), was_at.parent, directory.parent)


def _former_names(directory: Path, noted: str) -> set[str]:
    """Only paths: a remote that has changed may well be another project, such as a fork."""
    if not noted:  # It had memory before names were noted, or before `git init`.
        names = {str(directory), str(directory.parent)}
        return names if directory.name == ".git" else {str(directory)}
    was_at = _place_of(noted)
    is_copy = was_at != directory and noted_name(was_at) == noted
    return {noted} if was_at.is_absolute() and not is_copy else set()


def _place_of(name: str) -> Path:
    return Path(name.rpartition("#")[0] or name)


def _vacated(name: str) -> Path:
    return _folder() / "vacated" / digest(name).hex()[:32]


def _folder() -> Path:
    return Path(home_path(), "hooks")
