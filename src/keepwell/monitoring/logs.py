"""Logs as one JSON object a line."""

import json
import logging
import traceback
from datetime import UTC, datetime

from keepwell.domain.errors import Unavailable


class JsonFormatter(logging.Formatter):
    """Adds what a call passes as `extra={"fields": {...}}`.

    Of an exception it gives the type and the frames. The message can quote a user, and is left out.
    """

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            line["error"] = record.exc_info[0].__name__
            line["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
            line |= _cause_of(record.exc_info[1])
        return json.dumps(line, default=str)


def _cause_of(error: BaseException | None) -> dict[str, str]:
    """What can be said of an error without quoting anyone."""
    if isinstance(error, Unavailable):  # It speaks of a service, not of the call.
        return {"cause": str(error)}
    state = getattr(error and error.__cause__, "sqlstate", None)
    return {"sqlstate": state} if state else {}


def log_as_json(level: int = logging.INFO) -> None:
    """Send this process's logs to standard error: Keepwell's from `level`, others' warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    ours = logging.getLogger("keepwell")
    ours.handlers.clear()
    ours.setLevel(level)
