"""Finding transcripts, and reading each with the reader that knows its format."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from keepwell.domain.errors import InvalidInput
from keepwell.formats import claude_code, plain
from keepwell.formats.items import Item, PassedOver, Problem, Said
from keepwell.formats.json_stream import read_values

_READERS = (claude_code, plain)
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_VALUES_TO_RECOGNISE = 1000


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The files named, and the transcripts below the folders named. A missing path raises."""
    found: dict[Path, None] = {}
    for given in paths:
        path = Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (Path's raises)
        if path.is_dir():
            below = (file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES)
            files = sorted(file for file in below if file.is_file())
            if not files:
                raise InvalidInput(f"{given} holds no .json or .jsonl file. Check the path.")
            found |= dict.fromkeys(files)
        elif path.is_file():
            found[path] = None
        else:
            raise InvalidInput(f"{given} is not a file or folder. Check the path.")
    return list(found)


def read_file(file: BinaryIO, path: Path) -> Iterator[Said | Problem | PassedOver]:
    """Everything in a file, in order, with a `Problem` for each part that cannot be read."""
    reader, cause = None, "the file is empty"
    with closing(read_values(file)) as values:
        for value in islice(values, _VALUES_TO_RECOGNISE):
            cause = "not a transcript in a known format"
            if isinstance(value, Problem):
                cause += f" ({value.place}: {value.cause.partition(';')[0]})"
            elif reader := next((r for r in _READERS if r.recognises(value.value)), None):
                break
    if reader is None:
        yield Problem(None, f"{cause}; skipped")
        return

    problems: deque[Problem] = deque()

    def items() -> Iterator[Item]:
        for value in read_values(file):
            if isinstance(value, Item):
                yield value
            else:
                problems.append(value)

    file.seek(0)
    for event in reader.read(items(), path):
        while problems:
            yield problems.popleft()
        yield event
    yield from problems
