"""The export format: a header, a line for each row, and a last line that vouches for the rest."""

import codecs
import hashlib
import io
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from keepwell.db.migrate import shipped_migrations
from keepwell.domain.errors import InvalidInput

FORMAT = "keepwell-export"
VERSION = 1
MAX_LINE_CHARS = 2**28


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A file of mode 600 that takes the place of `path` once it is whole and on disk."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is not a regular file. Name a file to write.")
    try:
        handle, draft = tempfile.mkstemp(prefix=".keepwell-", suffix=".part", dir=path.parent)
        try:
            with os.fdopen(handle, "w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}. Fix that.") from error


def write(path: Path, user: str | None, rows: Iterable[tuple[str, str]]) -> dict[str, int]:
    with private_file(path) as file:
        return write_to(file, user, rows)


def write_to(file: IO[bytes], user: str | None, rows: Iterable[tuple[str, str]]) -> dict[str, int]:
    """Write each table's name and row's JSON. Returns the number of rows by table."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "keepwell": version("keepwell"),
        "migrations": list(shipped_migrations()),
        "user": user,
    }
    counts: Counter[str] = Counter()
    digest = hashlib.sha256()

    def put(line: str) -> None:
        data = f"{line}\n".encode()
        digest.update(data)
        file.write(data)

    put(json.dumps(header))
    for table, fields in rows:
        put(f'{{"table":"{table}","row":{_on_one_line(fields)}}}')
        counts[table] += 1
    put(json.dumps({"end": {"rows": counts.total(), "sha256": digest.hexdigest()}}))
    return dict(counts)


def _on_one_line(fields: str) -> str:
    """JSON has bare line feeds only as spacing. Other readers also split at Unicode's breaks."""
    for character in "\x85\u2028\u2029":
        fields = fields.replace(character, f"\\u{ord(character):04x}")
    return fields.replace("\n", " ").replace("\r", " ")


class Reader:
    """An open export whose header has been checked. Line ends and the encoding may have changed."""

    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        is_wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._text = io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig", "replace")
        self._path = path
        self._digest = hashlib.sha256()
        self._lines = self._numbered_lines()
        _, line = next(self._lines, (0, ""))
        header = self._checked_header(_parsed(line))
        self._digest.update(f"{line}\n".encode())
        self.user: str | None = header["user"]
        self.migrations: list[int] = header["migrations"]

    def rows(self) -> Iterator[tuple[int, str, str]]:
        """Each row's line number, table and line. Keep none until this has ended with no error."""
        for count, (number, line) in enumerate(self._lines):
            match _parsed(line):
                case {"table": str(table), "row": dict()} if table.isidentifier():
                    self._digest.update(f"{line}\n".encode())
                    yield number, table, line
                case {"end": end}:
                    if end != {"rows": count, "sha256": self._digest.hexdigest()}:
                        raise self._damaged("has been altered: its checksum does not match")
                    if extra := next(self._lines, None):
                        raise self._damaged(f"goes on after its end, at line {extra[0]}")
                    return
                case _ if next(self._lines, None):
                    raise self._damaged(f"is damaged at line {number}")
                case _:
                    raise self._damaged(f"is cut off in line {number}")
        raise self._damaged("is cut off: its last line is missing")

    def _numbered_lines(self) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(iter(lambda: self._text.readline(MAX_LINE_CHARS), ""), 1):
            if len(line) == MAX_LINE_CHARS:
                raise self._damaged(f"has over {MAX_LINE_CHARS:,} characters in line {number}")
            if line.strip():
                yield number, line.strip()

    def _checked_header(self, header: Any) -> dict[str, Any]:
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise InvalidInput(
                f"{self._path} is not a Keepwell export, or is cut off in line 1. `keepwell ingest`"
                " reads transcripts, and `keepwell restore-backup` reads backups."
            )
        newer = InvalidInput(
            f"A newer Keepwell ({header.get('keepwell')}) made {self._path}. Upgrade Keepwell."
        )
        match header:
            case {"version": int(number)} if number > VERSION:
                raise newer
            case {"version": int(), "migrations": list(applied), "user": str() | None} if all(
                isinstance(number, int) for number in applied
            ):
                if set(applied) - shipped_migrations().keys():
                    raise newer
                return dict(header)
        raise self._damaged("is damaged in its first line")

    def _damaged(self, fault: str) -> InvalidInput:
        return InvalidInput(f"{self._path} {fault}. Nothing was imported. Copy or export it again.")


@contextmanager
def opened(path: Path) -> Iterator[Reader]:
    try:
        with path.open("rb") as file:
            yield Reader(path, file)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
