"""Erasure outside the database: prompts that wait in the spool, and lines of managed files."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from keepwell.domain.record import Record
from keepwell.domain.scope import Scope
from keepwell.domain.text import digest
from keepwell.language.words import content_words
from keepwell.sessions.project import project_of

_REF_CHARS = 8
_TAG = re.compile(rb"<!-- (\w{8}) \w{4} -->")
_CLOSING = b"<!-- keepwell:end"


class HomeFiles:
    """The files in which the agents of one home have users' words."""

    def __init__(self, home: Path) -> None:
        self._spool = home / "hooks" / "spool"
        self._managed = home / "hooks" / "managed"

    def note_managed(self, path: Path) -> None:
        """Remember that records have been written into `path`."""
        self._managed.mkdir(0o700, exist_ok=True)
        link = self._managed / digest(str(path.resolve())).hex()[:32]
        with suppress(FileExistsError):
            link.symlink_to(path.resolve())

    def forget(self, erased: Scope | Record | None, record_ids: Collection[str]) -> list[str]:
        """Delete these records' lines, and the spooled events of a scope or with a record's words.

        Gives any failures.
        """
        refs = {id[-_REF_CHARS:].encode() for id in record_ids}
        problems = []
        for path in [*self._spool.glob("*"), *map(Path.resolve, self._managed.glob("*"))]:
            try:
                if path.parent != self._spool:
                    _drop_lines(path, refs)
                elif erased and _is_of(path, erased):
                    path.unlink()
            except FileNotFoundError:
                continue
            except OSError as error:
                problems.append(f"{path} may still hold erased text: {error.strerror}.")
        return problems


def _is_of(spooled: Path, erased: Scope | Record) -> bool:
    try:
        event = json.loads(spooled.read_bytes())
        if isinstance(erased, Record):
            scope: Scope = {"user": erased.created_by, **erased.scope}
            if not _repeats(str(event["payload"].get("prompt") or ""), erased.text):
                return False
        else:
            scope = erased
        if (event["user"] or spooled.owner()) != scope["user"]:
            return False
        if "project" not in scope:
            return True
        if "project" in event or event.get("no_project"):
            return bool(event.get("project") == scope["project"])
        return project_of(event["payload"]["cwd"]) == scope["project"]
    except (ValueError, KeyError, TypeError):  # The service drops a damaged file, unread.
        return False


def _repeats(prompt: str, text: str) -> bool:
    words = content_words(text)
    return text in prompt or bool(words and words <= content_words(prompt))


def _drop_lines(path: Path, refs: set[bytes]) -> None:
    before, kept = path.read_bytes(), []
    for line in before.splitlines(keepends=True):
        if line.startswith(_CLOSING):  # A record that is listed here and has no line was retracted.
            kept.append(b" ".join(word for word in line.split(b" ") if word not in refs))
        elif not refs.intersection(_TAG.findall(line)):
            kept.append(line)
    if (after := b"".join(kept)) != before:
        with path.open("r+b") as file:  # In place, which keeps its owner and mode.
            file.write(after)
            file.truncate()
