"""Turning the driver's errors into Keepwell's."""

import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg

from keepwell.domain.errors import (
    AccessDenied,
    InvalidInput,
    KeepwellError,
    NotFound,
    PolicyError,
    ScopeError,
    Unavailable,
)

_Result = TypeVar("_Result")

_RETRIES = 5
# The KW states are raised by our own functions, with messages meant for the caller.
_BY_STATE: dict[str, type[KeepwellError]] = {
    "KW001": ScopeError,
    "KW002": PolicyError,
    "KW003": InvalidInput,
    "KW004": NotFound,
    "KW005": Unavailable,
    "42501": AccessDenied,
}
_TWO_WIDTHS = re.compile(r"different \w+ dimensions (\d+) and (\d+)")  # pgvector's words
_OUTAGES = (
    psycopg.OperationalError,
    psycopg.InterfaceError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,  # A standby, as in a failover.
)


class LostRace(Unavailable):
    """The transaction gave way to another and was rolled back, so it can be made again."""


def retried(work: Callable[[], _Result]) -> _Result:
    """Do `work`, and again whenever it loses a race. It has to be safe to repeat."""
    for attempt in range(_RETRIES):
        try:
            return work()
        except LostRace:
            time.sleep(random.uniform(0, 0.05 * 2**attempt))
    return work()


@contextmanager
def translated() -> Iterator[None]:
    """Raise a `KeepwellError` in place of any database error."""
    try:
        yield
    except psycopg.Error as error:
        raise _translate(error) from error


@contextmanager
def savepoint(connection: psycopg.Connection[Any]) -> Iterator[None]:
    """A nested transaction whose errors are Keepwell's, so that a service can catch them."""
    with translated(), connection.transaction():
        yield


def _translate(error: psycopg.Error) -> KeepwellError:
    # The detail is left out because it can quote a row.
    cause = " ".join((error.diag.message_primary or str(error)).split())
    if error.sqlstate in _BY_STATE:
        return _BY_STATE[error.sqlstate](cause)
    if widths := _TWO_WIDTHS.fullmatch(cause):
        return InvalidInput(
            f"The encoder's width has changed: there are vectors {widths[1]} wide and"
            f" {widths[2]} wide. Run `keepwell reindex`."
        )
    if isinstance(error, psycopg.DataError | psycopg.errors.ProgramLimitExceeded):
        return InvalidInput(f"PostgreSQL cannot hold this value: {cause}.")
    if isinstance(error, psycopg.errors.DeadlockDetected | psycopg.errors.SerializationFailure):
        return LostRace(f"This call gave way to another ({cause}). Try again.")
    if isinstance(error, _OUTAGES):
        return Unavailable(f"PostgreSQL is unavailable ({cause}). Check it, then try again.")
    return KeepwellError(f"PostgreSQL refused the call: {cause}.")
