"""What the judge has used today, and its last fault: one file that a home's processes share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from keepwell.db.embedded.account import Account
from keepwell.db.embedded.home import private_opener
from keepwell.domain.errors import Unavailable
from keepwell.domain.usage import TokenUsage


class CapReached(Unavailable):
    """The judge has used its tokens for today."""


def _today() -> date:
    return datetime.now().astimezone().date()


class LedgerEntry(BaseModel):
    """It holds no user's name or text. `fault` is None once a run has read all of its turns."""

    day: date = Field(default_factory=_today)
    usage: TokenUsage = TokenUsage()
    last_run: datetime | None = None
    fault: str | None = None


class Ledger:
    """Lets a request go while less than `daily_tokens` have been used on this local day."""

    def __init__(self, path: Path, daily_tokens: int) -> None:
        self._path = path
        self.daily_tokens = daily_tokens

    def read(self) -> LedgerEntry:
        try:
            entry = LedgerEntry.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return LedgerEntry()
        except (OSError, ValidationError) as error:
            raise Unavailable(f"{self._path} cannot be read. Delete it.") from error
        if entry.day != _today():
            entry.day, entry.usage = _today(), TokenUsage()
        return entry

    def check_cap(self) -> None:
        if self.read().usage.tokens >= self.daily_tokens:
            raise CapReached(
                f"The judge has reached its daily cap of {self.daily_tokens:,} tokens, and goes on"
                " tomorrow. To raise it, run `keepwell judge --daily-tokens N`."
            )

    def add(self, usage: TokenUsage) -> None:
        with self._changing() as entry:
            entry.usage += usage
            entry.last_run = datetime.now(UTC)

    def note_fault(self, fault: str | None) -> None:
        if self.read().fault != fault:
            with self._changing() as entry:
                entry.fault = fault

    @contextmanager
    def _changing(self) -> Iterator[LedgerEntry]:
        try:
            _make_folder(self._path.parent)
            with FileLock(self._path.with_suffix(".lock")):
                entry = self.read()
                yield entry
                write_privately(self._path, entry.model_dump_json())
        except OSError as error:  # Without it, the cap would not hold.
            raise Unavailable(f"{self._path} cannot be written: {error.strerror}.") from error


def write_privately(path: Path, text: str) -> None:
    """Replace the file in one step, so that no reader sees half of it."""
    _make_folder(path.parent)
    draft = path.with_suffix(".new")
    with open(draft, "w", encoding="utf-8", opener=private_opener) as file:
        file.write(text)
    draft.replace(path)


def _make_folder(folder: Path) -> None:
    Account.for_data(folder.parent / "data").make_folders(folder.parent)
    folder.mkdir(0o700, exist_ok=True)
