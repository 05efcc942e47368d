"""Naming the project that a folder belongs to."""

import os
import re
import subprocess
from pathlib import Path, PureWindowsPath

from keepwell.domain.text import storable

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?(?P<host>[^/]*?)(?::\d*)?(?P<path>/.*)", re.I)
_SCP_FORM = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]+):(?P<path>.+)")

# In a repository's git directory: the name under which it last had memory.
NAME_FILE = "keepwell-project"


def project_of(folder: str | os.PathLike[str]) -> str:
    """The folder's git remote, else its common git directory, else its full path.

    So two repositories of one name stay apart, while clones, worktrees and subfolders agree.
    """
    name = storable(os.fspath(folder))
    if PureWindowsPath(name).drive:
        return name
    path = Path(os.path.realpath(name))
    if (directory := git_directory(path)) is None:
        return storable(str(path))
    noted = noted_name(directory)
    remotes = sorted((_git(path, "remote") or "").split(), key=lambda remote: remote != "origin")
    urls = (_git(path, "config", "--get", f"remote.{remote}.url") for remote in remotes)
    if names := [storable(_remote_name(url, directory.parent)) for url in urls if url]:
        return noted if noted in names else names[0]  # Gaining a second remote changes nothing.
    # A repository in the place of one that has moved away has a suffix, to keep them apart.
    return noted if noted.startswith(f"{directory}#") else storable(str(directory))


def git_directory(folder: Path) -> Path | None:
    common = _git(folder, "rev-parse", "--git-common-dir")
    return None if common is None else (folder / common).resolve()


def noted_name(directory: Path, file: str = NAME_FILE) -> str:
    try:
        return (directory / file).read_text(errors="replace").strip()
    except OSError:
        return ""


def _remote_name(url: str, checkout: Path) -> str:
    """`host/owner/name`, the same for the SSH and HTTPS forms, without credentials."""
    found = _URL.fullmatch(url) or _SCP_FORM.fullmatch(url)
    if found is None or not found["host"]:
        return str((checkout / (found["path"] if found else url)).resolve())
    path = re.split(r"[?#]", found["path"])[0].strip("/").removesuffix(".git")
    return f"{found['host'].lower()}/{path}"


def _git(folder: Path, *arguments: str) -> str | None:
    # Inside a git hook these name another repository than the folder's.
    redirects = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE")
    environment = {name: value for name, value in os.environ.items() if name not in redirects}
    try:
        result = subprocess.run(
            ["git", "-C", folder, *arguments], capture_output=True, env=environment
        )
    except FileNotFoundError:  # Without git, the folder's path has to do.
        return None
    return os.fsdecode(result.stdout).rstrip("\n") if result.returncode == 0 else None
