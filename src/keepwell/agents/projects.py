"""Keeping a repository's memory when it gains a remote or its folder moves.

Without a remote, a project is named after its path. That name is noted in the git directory, so it
travels with the repository, and is merged into the new name once they differ.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from keepwell.agents.hook.paths import home_path, hooks_folder
from keepwell.domain.errors import AccessDenied
from keepwell.domain.text import digest
from keepwell.sessions.project import NAME_FILE, git_directory, noted_name, project_of
from keepwell.store import Store


def follow_project(store: Store, user: str, folder: Path) -> str | None:
    """Call this before naming a folder's project. It gives what the user should be told."""
    directory = git_directory(folder)
    if directory is None:
        return None
    noted, name = noted_name(directory), project_of(folder)
    if noted == name:
        return None
    if _vacated(name).exists():  # The name now stands for the repository that was here before.
        name = f"{directory}#{secrets.token_hex(3)}"
    notice = None
    if former := _former_names(directory, noted) - {name}:
        memory = store.scope(user=user)
        for old in former & {scope.get("project", "") for scope in memory.scopes()}:
            try:
                run_id = memory.merge_projects(old, name, apply=True).run_id
            except AccessDenied:
                merge = f"keepwell project merge {old} {name}"
                return f"This project has a new name. An admin can run `{merge}`."
            _vacated(old).parent.mkdir(0o700, exist_ok=True)
            _vacated(old).touch()
            notice = f"This project was {old}. Its memory came along (`keepwell undo {run_id}`)."
    with suppress(OSError):  # A repository that cannot be written to does not move either.
        (directory / NAME_FILE).write_text(f"{name}\n")
    return notice


def _former_names(directory: Path, noted: str) -> set[str]:
    """Only paths: a remote that has changed may well be another project, such as a fork."""
    if not noted:  # It had memory before names were noted, or before `git init`.
        names = {str(directory), str(directory.parent)}
        return names if directory.name == ".git" else {str(directory)}
    was_at = Path(noted.rpartition("#")[0] or noted)
    is_copy = was_at != directory and noted_name(was_at) == noted
    return {noted} if was_at.is_absolute() and not is_copy else set()


def _vacated(name: str) -> Path:
    return Path(hooks_folder(home_path()), "vacated", digest(name).hex()[:32])
