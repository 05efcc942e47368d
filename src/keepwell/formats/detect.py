"""Finding transcripts and exports, and reading each with the reader that knows its format."""

import os
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from types import ModuleType
from typing import BinaryIO, cast

from keepwell.domain.errors import InvalidInput
from keepwell.formats import (
    chat_logs,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    gemini,
    letta,
    markdown,
    mem0,
    openclaw,
    opencode,
    plain,
    sqlite_stores,
)
from keepwell.formats.compression import ZSTD_MAGIC, open_zstd, unpacking_fault
from keepwell.formats.items import Event, JsonEntry, PassedOver, Problem, Remembered
from keepwell.formats.json_document import Value
from keepwell.formats.json_stream import read_values
from keepwell.formats.postprocess import read_standing, with_clear_times
from keepwell.formats.salvage import Damaged

# The first that recognises a value reads the file, so the least particular comes last.
_READERS = (claude_code, codex, openclaw, gemini, opencode, chatgpt, claude_ai, letta, mem0, plain)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af")
_SUFFIXES = (*_JSON_SUFFIXES, ".jsonl.zst", ".zip", "openclaw-agent.sqlite", "opencode.db")
_INDEXES = (".meta.json", "sessions.json", "sessions-index.json")
_TOOL_FOLDERS = {".git", ".venv", "node_modules", "__MACOSX"}
_VALUES_TO_RECOGNISE = 1000
_ZIP_MAGIC = b"PK\x03\x04"
_UNKNOWN = "not a transcript in a known format"


def find_files(
    paths: Iterable[str | os.PathLike[str]],
    *,
    may_be_empty: bool = False,
    warn: Callable[[str], None] = lambda warning: None,
) -> list[Path]:
    """The files named, and the readable ones below the folders named. A missing path raises.

    `warn` is told of each folder that is not entered, and each file that is out of reach.
    """
    found: dict[Path, None] = {}
    for given in paths:
        path = Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (Path's raises)
        files = [path] if path.is_file() else sorted(_files_below(path, warn))
        if not files and not may_be_empty:
            fault = "holds no transcript or export" if path.is_dir() else "is not a file or folder"
            raise InvalidInput(f"{given} {fault}. Check the path.")
        found |= dict.fromkeys(files)
    return list(found)


def read_file(file: BinaryIO, path: Path) -> Iterator[Event]:
    """Everything in a file, in order, with a `Problem` for each part that cannot be read."""
    events = with_clear_times(_read_by_kind(file, path))
    yield next(events, Problem(None, "it holds no conversation and no memory"))
    yield from events


def _read_by_kind(file: BinaryIO, path: Path) -> Iterator[Event]:
    magic = file.read(16)
    file.seek(0)
    if magic == sqlite_stores.MAGIC:
        yield from sqlite_stores.read(path)
    elif magic.startswith(_ZIP_MAGIC):
        yield from _read_archive(file, path)
    elif magic.startswith(ZSTD_MAGIC):
        # Under its plain name, so that a file is the same session after it has been compressed.
        plain_path = path.with_suffix("") if path.suffix.lower() == ".zst" else path
        yield from _read_json(open_zstd(file), plain_path)
    elif path.suffix.lower() in (".md", ".markdown"):
        yield from markdown.read(file, path)
    else:
        yield from _read_json(file, path)


def users_in(path: Path) -> set[str]:
    """The users that an export of memories names, without reading other files through."""
    users: set[str] = set()
    with path.open("rb") as file:
        magic = file.read(4)
        file.seek(0)
        content = open_zstd(file) if magic == ZSTD_MAGIC else file
        if magic != _ZIP_MAGIC and _reader_for(content)[0] is not mem0:
            return users
        file.seek(0)
        for event in read_file(file, path):
            if isinstance(event, Remembered) and event.user:
                users.add(event.user)
    return users


def _files_below(folder: Path, warn: Callable[[str], None]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            warn(f"{error.filename}: cannot be read ({error.strerror}); skipped")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [name for name in folders if name not in _TOOL_FOLDERS]
        for link in (Path(parent, name) for name in folders):
            if link.is_symlink() and not link.resolve().is_relative_to(folder):
                warn(f"{link}: a link to a folder elsewhere; skipped. Name it to have it read.")
        for path in (Path(parent, name) for name in names):
            name = path.name.lower()
            is_wanted = name.endswith(_SUFFIXES) and not name.endswith(_INDEXES)
            if name.endswith(".md"):
                is_wanted = markdown.is_memory_file(path) or chat_logs.is_history(path)
            if is_wanted:
                try:
                    if S_ISREG(path.stat().st_mode):
                        yield path
                except OSError as error:
                    warn(f"{path}: cannot be read ({error.strerror}); skipped")


def _read_archive(file: BinaryIO, path: Path) -> Iterator[Event]:
    """An export's conversations. Its other members are account details and attachments."""
    is_export = False
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        yield Problem(None, f"a damaged archive ({error}); skipped")
        return
    for member in sorted(archive.namelist()):
        name = member.lower().rpartition("/")[2]
        if name.endswith((".zip", ".zst")) and not name.startswith("."):
            yield Problem(member, "packed a second time; skipped. Unpack it to have it read.")
            continue
        if not name.endswith(_JSON_SUFFIXES) or _TOOL_FOLDERS & set(member.split("/")):
            yield PassedOver(member)
            continue
        try:
            with archive.open(member) as content:
                stream = cast(BinaryIO, content)
                if _reader_for(stream)[0] is None and not name.startswith("conversations"):
                    yield PassedOver(member)
                    continue
                is_export = True
                for event in _read_json(stream, path / member.lstrip("/")):
                    if isinstance(event, Problem):
                        event = Problem(", ".join(filter(None, [member, event.place])), event.cause)
                    yield event
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            RuntimeError,
            ValueError,
        ) as error:
            yield Problem(member, f"cannot be unpacked ({error}); the rest of it was skipped")
    if not is_export:
        yield Problem(None, "an archive without conversations; skipped")


def _read_json(file: BinaryIO, path: Path) -> Iterator[Event]:
    reader, cause = _reader_for(file)
    if reader is None:
        yield Problem(None, f"{cause}; skipped")
        return
    find_abandoned = getattr(reader, "abandoned", None)
    yield from read_standing(
        partial(_items, file, reader), partial(reader.read, path=path), find_abandoned
    )


def _items(file: BinaryIO, reader: ModuleType) -> Iterator[JsonEntry | Problem]:
    """A file's values, with what `reader` can save in place of each damaged one."""
    for value in _values(file):
        if isinstance(value, Damaged):
            yield from _salvaged(value, reader) or [value.problem()]
        else:
            yield value


def _salvaged(damaged: Damaged, reader: ModuleType) -> list[JsonEntry | Problem]:
    if not hasattr(reader, "rebuilt"):
        return []
    pieces, problems = damaged.sift()
    items = [JsonEntry(f"line {damaged.line}", value) for value in reader.rebuilt(pieces)]
    return [*problems, *items] if items else []


def _values(file: BinaryIO) -> Generator[Value, None, None]:
    file.seek(0)
    yield from read_values(file)
    if fault := unpacking_fault(file):
        yield Problem(None, f"cannot be unpacked ({fault}); the rest was skipped")


def _reader_for(file: BinaryIO) -> tuple[ModuleType | None, str]:
    """The reader that knows a whole value of the file, or else a damaged one; or why none does."""
    salvager, cause, fault = None, "the file is empty", ""
    with closing(_values(file)) as values:
        for value in islice(values, _VALUES_TO_RECOGNISE):
            cause = _UNKNOWN
            if isinstance(value, JsonEntry):
                if reader := next((r for r in _READERS if r.recognises(value.value)), None):
                    return reader, ""
                continue
            if isinstance(value, Damaged):
                salvager = salvager or next((r for r in _READERS if _salvaged(value, r)), None)
                value = value.problem()
            fault = fault or f" ({value.place or 'it'}: {value.cause.partition(';')[0]})"
    return salvager, cause + fault
