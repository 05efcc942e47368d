"""The handle of a framework's saved threads."""

from collections.abc import Mapping, Sequence

from keepwell.db import checkpoints
from keepwell.domain.arguments import positive_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import storable
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation

MAX_NAME_BYTES = 1200  # A thread's and a part's have to fit in one index entry.
MAX_DATA_CHARS = 100_000_000


class Checkpoints(ScopedHandle):
    """The state of threads as named parts, in exactly this handle's scope. It requires `record`.

    A part has to come back exactly as it was saved, so it is never screened, searched or recalled.
    """

    @operation("checkpoints/save", writes=True)
    def save(self, thread: str, parts: Mapping[str, str], *, overwrite: bool = True) -> None:
        """Store parts of a thread, all or none.

        Args:
            thread: The thread's id.
            parts: Each part's text, by its name.
            overwrite: Whether a part replaces a stored one of the same name.
        """
        if not isinstance(parts, Mapping):
            raise InvalidInput(f"parts must be a mapping, not {type(parts).__name__}.")
        checked = {_name("A part's name", name): _data(data) for name, data in parts.items()}
        with self._begin() as tx:
            checkpoints.save(tx, _name("thread", thread), checked, overwrite)

    @operation("checkpoints/load")
    def load(self, thread: str, names: Sequence[str]) -> dict[str, str]:
        """Those of the named parts that are stored.

        Args:
            thread: The thread's id.
            names: The names of the parts.
        """
        listed = [names] if isinstance(names, str) else names
        with self._begin() as tx:
            return checkpoints.load(
                tx, _name("thread", thread), [_name("A name", n) for n in listed]
            )

    @operation("checkpoints/scan")
    def scan(
        self, thread: str, prefix: str = "", *, before: str | None = None, limit: int | None = None
    ) -> dict[str, str]:
        """A thread's parts, from the last name to the first.

        Args:
            thread: The thread's id.
            prefix: Only those whose names start with this.
            before: Only those whose names sort before this.
            limit: How many at most. By default, all.
        """
        thread, prefix = _name("thread", thread), _name("prefix", prefix)
        before = None if before is None else _name("before", before)
        limit = None if limit is None else positive_argument("limit", limit)
        with self._begin() as tx:
            return checkpoints.scan(tx, thread, prefix, before, limit)

    @operation("checkpoints/threads")
    def threads(self) -> list[str]:
        """The ids of the threads that have any part."""
        with self._begin() as tx:
            return checkpoints.threads(tx)

    @operation("checkpoints/delete", writes=True)
    def delete(self, thread: str) -> None:
        """Remove all of a thread's parts for good.

        Args:
            thread: The thread's id.
        """
        with self._begin() as tx:
            checkpoints.delete(tx, _name("thread", thread))


def _name(what: str, name: object) -> str:
    if not isinstance(name, str) or storable(name) != name or len(name.encode()) > MAX_NAME_BYTES:
        raise InvalidInput(f"{what} must be valid text of at most {MAX_NAME_BYTES:,} bytes.")
    return name


def _data(data: object) -> str:
    if not isinstance(data, str) or len(data) > MAX_DATA_CHARS or storable(data) != data:
        raise InvalidInput(
            f"A part must be valid text of at most {MAX_DATA_CHARS:,} characters. Use Base64."
        )
    return data
