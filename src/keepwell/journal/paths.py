"""Paths as transcripts give them. They may be another machine's, so no file is ever looked at."""

import posixpath
import re

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


def resolved(path: str, folder: str | None) -> str:
    """`path` with forward slashes, and absolute if it is known which `folder` it starts from."""
    path = path.replace("\\", "/")
    if folder and not _ABSOLUTE.match(path):
        path = posixpath.join(folder.replace("\\", "/"), path)
    return posixpath.normpath(path)


def relative(path: str, folder: str | None) -> str:
    return path.removeprefix(f"{folder}/") if folder else path


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def names(wanted: str, path: str) -> bool:
    """Whether `wanted` is the end of `path`, a folder in it, or `path` with more folders before."""
    return f"/{wanted}/" in f"/{path}/" or wanted.endswith(f"/{path}")
