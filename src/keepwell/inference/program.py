"""Running a program that answers a prompt: no shell, an empty folder, bounded time and output."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

import psutil

from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.inference.llm import MAX_REPLY_BYTES, BadReply, timed_out

_CREDENTIALS = ("KEEPWELL_API_KEY", "KEEPWELL_URL", "KEEPWELL_LLM_KEY", "KEEPWELL_JUDGE_KEY")


@dataclass(frozen=True, slots=True)
class ProgramResult:
    """`errors` is the start of standard error, where some programs echo the prompt."""

    status: int
    output: str
    errors: str


class Program:
    """An executable, given by its name on PATH or by its path."""

    def __init__(self, name: str, timeout: float) -> None:
        found = shutil.which(os.path.expanduser(name))  # noqa: PTH111 - keeps a leading ./
        if found is None:
            raise InvalidInput(f"{name!r} is not a program on PATH. Give its full path.")
        self.name = name
        self.path = str(Path(found).absolute())
        self._timeout = timeout

    def run(
        self,
        arguments: Sequence[str],
        prompt: str = "",
        *,
        settings: Mapping[str, str | None] = {},
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> ProgramResult:
        """Run it with `prompt` on standard input. A None in `settings` unsets that variable."""
        # Nameless files, since a full pipe or a child that keeps one open would hang us.
        with (
            TemporaryFile() as given,
            TemporaryFile() as output,
            TemporaryFile() as errors,
            TemporaryDirectory() as folder,
        ):
            given.write(prompt.encode())
            given.seek(0)
            try:
                process = subprocess.Popen(
                    [self.path, *arguments],
                    stdin=given,
                    stdout=output,
                    stderr=errors,
                    cwd=folder,
                    env=_environment(settings),
                )
            except OSError as error:
                raise Unavailable(
                    f"{self.name!r} cannot start: {error.strerror}. Check the file."
                ) from error
            status = self._wait(process, (output, errors), max_bytes)
            return ProgramResult(status, _text(output, max_bytes), _text(errors, 2000))

    def _wait(
        self, process: subprocess.Popen[bytes], files: Sequence[IO[bytes]], max_bytes: int
    ) -> int:
        deadline = time.monotonic() + self._timeout
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
                output, errors = (os.fstat(file.fileno()).st_size for file in files)
                if output > max_bytes or errors > 100 * max_bytes:
                    raise BadReply("The model's reply is too long.")
                if process.returncode is not None:
                    return process.returncode
                if time.monotonic() > deadline:
                    raise timed_out(repr(self.name))
        finally:
            if process.poll() is None:
                _kill_with_children(process)


def _text(file: IO[bytes], limit: int) -> str:
    file.seek(0)
    return file.read(limit).decode(errors="replace")


def _environment(settings: Mapping[str, str | None]) -> dict[str, str]:
    """Ours without Keepwell's credentials, and with the sign that keeps its hooks quiet."""
    merged = {**os.environ, **dict.fromkeys(_CREDENTIALS), "KEEPWELL_EXTRACTING": "1", **settings}
    return {name: value for name, value in merged.items() if value is not None}


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.wait()
