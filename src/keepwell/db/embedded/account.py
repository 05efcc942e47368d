"""The system account that the server runs under. PostgreSQL refuses to run as root."""

import os
import pwd
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keepwell.domain.errors import Unavailable


@dataclass(frozen=True, slots=True)
class Account:
    """The calling user, or an unprivileged stand-in for root."""

    uid: int
    gid: int

    @classmethod
    def for_data(cls, data: Path) -> "Account":
        """The account that owns `data`, or the one that should."""
        if os.geteuid() != 0:
            return cls(os.geteuid(), os.getegid())
        if data.exists() and data.stat().st_uid != 0:
            return cls(data.stat().st_uid, data.stat().st_gid)
        for name in ("keepwell", "nobody"):
            try:
                entry = pwd.getpwnam(name)
            except KeyError:
                continue
            return cls(entry.pw_uid, entry.pw_gid)
        raise Unavailable("PostgreSQL will not run as root. Add a system account named keepwell.")

    @property
    def is_stand_in(self) -> bool:
        return self.uid != os.geteuid()

    def process_options(self) -> dict[str, Any]:
        """Arguments for `subprocess` that run a program as this account, with nothing of ours."""
        environment = {"PATH": os.defpath, "LC_ALL": "C"}
        switch = {"user": self.uid, "group": self.gid, "extra_groups": []}
        return {"cwd": "/", "env": environment, **(switch if self.is_stand_in else {})}

    def give(self, path: Path) -> None:
        if self.is_stand_in:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def make_folders(self, folder: Path) -> None:
        """Make what is missing of `folder`, such that this account can pass through."""
        mode = 0o711 if self.is_stand_in else 0o700
        for path in [*reversed(folder.parents), folder]:
            if not path.is_dir():
                path.mkdir(mode, exist_ok=True)
                path.chmod(mode)  # Whatever the umask.

    def check_reach(self, folder: Path, setting: str) -> None:
        """Refuse a folder behind one that is closed to this account. Others' modes stay as set."""
        if not self.is_stand_in:
            return
        for path in [*reversed(folder.parents), folder]:
            if path.is_dir() and not self._may_enter(path.stat()):
                raise Unavailable(
                    f"PostgreSQL cannot run as root, and its account cannot enter {path}."
                    f" Set {setting} to a new folder that others can reach, such as under /var/lib."
                )

    def _may_enter(self, status: os.stat_result) -> bool:
        if status.st_uid == self.uid:
            return bool(status.st_mode & stat.S_IXUSR)
        return bool(status.st_mode & (stat.S_IXGRP if status.st_gid == self.gid else stat.S_IXOTH))
