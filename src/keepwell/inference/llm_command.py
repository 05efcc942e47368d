"""A model behind a command, which reads a prompt on standard input and prints its reply."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import psutil

from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.inference.llm import MAX_REPLY_BYTES, BadReply


class CommandModel:
    """Runs `arguments` once for each request, with no shell, in an empty folder."""

    def __init__(self, arguments: Sequence[str], *, timeout: float = 120) -> None:
        if isinstance(arguments, str) or not arguments:
            raise InvalidInput("Give the LLM command as a list: the program, then its arguments.")
        self._name, *rest = arguments
        program = shutil.which(os.path.expanduser(self._name))  # noqa: PTH111 - keeps a leading ./
        if program is None:
            raise InvalidInput(
                f"The LLM command {self._name!r} is not a program on PATH. Give its full path."
            )
        self._arguments = [str(Path(program).absolute()), *rest]
        self._timeout = timeout

    def complete(self, instructions: str, data: str, schema: dict[str, Any]) -> str:
        # Nameless files, since a full pipe or a child that keeps one open would hang us.
        with TemporaryFile() as prompt, TemporaryFile() as reply, TemporaryDirectory() as folder:
            prompt.write(f"{instructions}\n\n{data}\n".encode())
            prompt.seek(0)
            if status := self._run(prompt, reply, folder):
                raise Unavailable(
                    f"The LLM command {self._name!r} ended with status {status}."
                    " Run it by hand to see why."
                )
            reply.seek(0)
            text = reply.read(MAX_REPLY_BYTES + 1)
        if len(text) > MAX_REPLY_BYTES:
            raise BadReply("The model's reply is too long.")
        return text.decode(errors="replace")

    def _run(self, prompt: IO[bytes], reply: IO[bytes], folder: str) -> int | None:
        """The exit status, or None if the command was ended for printing too much."""
        try:
            process = subprocess.Popen(
                self._arguments,
                stdin=prompt,
                stdout=reply,
                stderr=subprocess.DEVNULL,  # Some assistants echo the prompt there.
                cwd=folder,
                env=_environment(),
            )
        except OSError as error:
            raise Unavailable(
                f"The LLM command {self._name!r} cannot start: {error.strerror}. Check the file."
            ) from error
        deadline = time.monotonic() + self._timeout
        try:
            while os.fstat(reply.fileno()).st_size <= MAX_REPLY_BYTES:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(0.05)
                if time.monotonic() > deadline:
                    raise Unavailable(
                        f"The LLM command {self._name!r} did not answer in time."
                        " Check it, or raise KEEPWELL_LLM_TIMEOUT."
                    )
            return None
        finally:
            if process.poll() is None:
                _kill_with_children(process)


def _environment() -> dict[str, str]:
    """Ours without Keepwell's credentials, and with the sign that keeps its hooks quiet."""
    private = ("KEEPWELL_API_KEY", "KEEPWELL_URL", "KEEPWELL_LLM_KEY")
    inherited = {name: value for name, value in os.environ.items() if name not in private}
    return {**inherited, "KEEPWELL_EXTRACTING": "1"}


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.wait()
