"""Where a home keeps its files."""

import hashlib
import json
import os
import re
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs

from keepwell.domain.errors import Unavailable

# A socket's path is limited to about 100 bytes, and PostgreSQL reads the setting as a list.
_FIT_FOR_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,80}")


@dataclass(frozen=True, slots=True)
class Credentials:
    """A home's secrets. `api_key` is None until the store has been set up."""

    owner_password: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    runtime_password: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)
    api_key: str | None = field(default=None, repr=False)


class Home:
    """The folder of one embedded store."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        default = (
            "/var/lib/keepwell" if os.geteuid() == 0 else platformdirs.user_data_dir("keepwell")
        )
        self.path = folder_named(path or os.environ.get("KEEPWELL_HOME") or default)
        self.data = self.path / "data"
        self.log = self.path / "postgres.log"
        self.lock = self.path / "lock"
        self._credentials = self.path / "credentials.json"

    @property
    def sockets(self) -> Path:
        """The server's socket folder: in the home if that fits, else one named after the home."""
        if _FIT_FOR_SOCKETS.fullmatch(str(self.path / "run")):
            return self.path / "run"
        # Not TMPDIR, which differs between processes that have to find the same server.
        name = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]
        return Path("/tmp") / f"keepwell-{os.geteuid()}-{name}"

    def read_credentials(self) -> Credentials | None:
        try:
            return Credentials(**json.loads(self._credentials.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError) as error:
            raise Unavailable(f"{self._credentials} is damaged. Restore it from a copy.") from error

    def write_credentials(self, credentials: Credentials) -> None:
        """Replace the file in one step, so that a crash cannot lock the home's owner out."""
        draft = self._credentials.with_suffix(".new")
        with open(draft, "w", opener=private_opener) as file:
            json.dump(asdict(credentials), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._credentials)


def cache_folder() -> Path:
    """Where programs are kept, for every home to share."""
    default = (
        "/var/cache/keepwell" if os.geteuid() == 0 else platformdirs.user_cache_dir("keepwell")
    )
    return folder_named(os.environ.get("KEEPWELL_CACHE") or default)


def folder_named(setting: str | os.PathLike[str]) -> Path:
    try:
        return Path(setting).expanduser().resolve()
    except RuntimeError as error:
        raise Unavailable(f"Cannot find {setting}. Give the folder's full path.") from error


def private_opener(path: str, flags: int) -> int:
    """For `open`: a new file is readable by its owner alone."""
    return os.open(path, flags, 0o600)
