"""Where the hook and its service meet. The hook imports this, so it does without pathlib."""
# ruff: noqa: PTH101, PTH102, PTH111, PTH112, PTH117, PTH118, PTH120

import os
import sys

SOCKET = "service.sock"
LOCK = "service.lock"
LOG = "service.log"
SPOOL = "spool"
CONVERSATIONS = "conversations"


def home_path(given: str | None = None) -> str:
    """The same folder as `Home(given).path`, whose imports take longer than a whole hook may."""
    return os.path.realpath(
        os.path.expanduser(given or os.environ.get("KEEPWELL_HOME") or _default_home())
    )


def hooks_folder(home: str | os.PathLike[str]) -> str:
    """The private folder in `home`, made if need be."""
    folder = os.path.join(home, "hooks")
    if not os.path.isdir(folder):
        # Root's PostgreSQL runs under another account, which has to pass through to its data.
        _make_folders(os.fspath(home), 0o711 if os.geteuid() == 0 else 0o700)
        _make_folders(folder, 0o700)
    return folder


def _default_home() -> str:
    if os.geteuid() == 0:
        return "/var/lib/keepwell"
    data = os.environ.get("XDG_DATA_HOME", "")
    if not os.path.isabs(data):
        data = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return os.path.join(data, "keepwell")


def _make_folders(folder: str, mode: int) -> None:
    if not os.path.isdir(folder):
        _make_folders(os.path.dirname(folder), mode)
        try:
            os.mkdir(folder, mode)
        except FileExistsError:
            if not os.path.isdir(folder):
                raise
        else:
            os.chmod(folder, mode)  # Whatever the umask.
