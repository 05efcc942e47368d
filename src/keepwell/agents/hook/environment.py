"""The settings that `keepwell install` saw, so that it does not matter which agent has which."""
# ruff: noqa: PTH118, PTH123

import json
import os

FILE = "environment.json"

# For these the install decides, also by having none. Agents strip them, or set their own.
_FIXED = ("HOME", "PATH", "TZ", "LANG", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
_FIXED_PREFIXES = ("HF_", "XDG_", "LC_", "SSL_CERT_", "PYTHON")
_OF_ONE_CONVERSATION = ("KEEPWELL_TEMPORARY", "KEEPWELL_EXTRACTING", "KEEPWELL_HOME")


def to_save() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if _is_fixed(name) or (name.startswith("KEEPWELL_") and name not in _OF_ONE_CONVERSATION)
    }


def saved(home: str) -> dict[str, str]:
    try:
        with open(os.path.join(home, "hooks", FILE), "rb") as file:
            return dict(json.load(file))
    except (FileNotFoundError, NotADirectoryError):
        return {}


def effective(home: str) -> dict[str, str]:
    """This process's environment with the saved one. A `KEEPWELL_` setting given here wins."""
    if not (installed := saved(home)):
        return dict(os.environ)
    own = {name: value for name, value in os.environ.items() if not _is_fixed(name)}
    if own.get("KEEPWELL_URL", installed.get("KEEPWELL_URL")) != installed.get("KEEPWELL_URL"):
        installed.pop("KEEPWELL_API_KEY", None)  # It is another store's.
    return installed | own


def _is_fixed(name: str) -> bool:
    is_proxy = name.lower() in ("http_proxy", "https_proxy", "no_proxy")
    return name in _FIXED or is_proxy or (name.startswith(_FIXED_PREFIXES) and "TOKEN" not in name)
