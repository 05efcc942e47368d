"""What each call was and what came of it, written so that it outlasts a kill.

A call is one line as it starts and one as it ends. The times are the machine's monotonic clock.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import keepwell

ANSWERED = "answered"
KILLED = "killed"
UNAVAILABLE = "unavailable"
UNDOCUMENTED = "undocumented"
DECLINED = "declined"  # With an error that the call documents. It has changed nothing.


@dataclass(slots=True)
class Call:
    """One call, by its part in the model.

    Attributes:
        name: The operation.
        effect: `write`, `remove`, `list` (shows all that there is), `find` (some of it), or None.
        user: Whose memory it is on.
        project: The project's name as it was given, or None for all of the user's.
        holder: `records`, `turns` or `items`, for a write or a list.
        marks: What it wrote, showed or was to remove. For a removal, None is all in its scope.
    """

    name: str
    effect: str | None = None
    user: str | None = None
    project: str | None = None
    holder: str | None = None
    marks: list[str] | None = None
    start: float = field(default_factory=time.monotonic)
    end: float = 0
    outcome: str = KILLED
    error: str = ""


class CallFailed(Exception):
    """The call raised, and the journal has its error."""


class Journal:
    """One file, which the threads of one process share."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    @contextmanager
    def noting(self, call: Call, *expected: type[Exception]) -> Iterator[Call]:
        """Journal the block as `call`. Only the `expected` errors and outages are documented."""
        id = uuid4().hex
        self._add({"id": id, **asdict(call)})
        try:
            yield call
            call.outcome = ANSWERED
        except Exception as error:
            call.error = f"{type(error).__name__}: {error}"
            call.outcome = DECLINED if isinstance(error, expected) else UNDOCUMENTED
            if isinstance(error, keepwell.Unavailable):
                call.outcome = UNAVAILABLE
            raise CallFailed(call.error) from error
        finally:
            ending = {"outcome": call.outcome, "error": call.error, "marks": call.marks}
            self._add({"id": id, "end": time.monotonic(), **ending})

    def _add(self, line: dict[str, Any]) -> None:
        os.write(self._file, json.dumps(line).encode() + b"\n")


def read(folder: Path) -> list[Call]:
    """Every call. One that was killed ends with its journal."""
    calls = []
    for path in folder.glob("*.jsonl"):
        by_id: dict[str, dict[str, Any]] = {}
        last = 0
        *whole_lines, _ = path.read_text().split("\n")
        for line in map(json.loads, whole_lines):
            by_id.setdefault(line.pop("id"), {}).update(line)
            last = max(last, line["end"] or line["start"])
        calls += [Call(**fields | {"end": fields["end"] or last}) for fields in by_id.values()]
    return calls
