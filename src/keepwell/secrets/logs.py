"""Keeping credentials out of Keepwell's logs, where an error message may quote a user's text."""

import logging
from functools import cache
from typing import Any

from keepwell.secrets import mask


@cache
def mask_logs() -> None:
    """Mask every record of the `keepwell` loggers from now on. Other loggers are left alone.

    It wraps the record factory, since a filter on a logger never sees its children's records.
    """
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        if (record.name or "").partition(".")[0] == "keepwell":
            _mask_record(record)
        return record

    logging.setLogRecordFactory(make_masked_record)


def _mask_record(record: logging.LogRecord) -> None:
    try:
        message = record.getMessage()
    except (TypeError, ValueError):  # A faulty format must not raise in the code that logs.
        message = f"{record.msg} {record.args}"
    if (masked := mask(message)) != message:
        record.msg, record.args = masked, ()
    if record.exc_info:
        trace = logging.Formatter().formatException(record.exc_info)
        if (masked := mask(trace)) != trace:
            record.exc_info, record.exc_text = None, masked
