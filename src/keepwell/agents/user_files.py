"""Changing files that belong to the user: every other byte, the mode and any link stay."""

import os
import shutil
from pathlib import Path


def read_text(path: Path) -> str:
    """The file as it is, or nothing if there is none."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return ""


def write_text(path: Path, text: str) -> bool:
    """Replace the file in one step; with no text, remove it. Says whether anything changed."""
    if text == read_text(path):
        return False
    if not text and not path.is_symlink():
        path.unlink()
        return True
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.new")
    try:
        draft.touch(0o600)
        draft.write_bytes(text.encode(errors="surrogateescape"))
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return True
