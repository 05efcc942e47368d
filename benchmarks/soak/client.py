"""One thread's seeded stream of calls. All threads work on the same few users at a time."""

import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableSequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import keepwell
from keepwell import InvalidInput, NotFound
from keepwell.admin.archive import export_user, import_file
from soak.database import EmbeddedDatabase
from soak.journal import Call, CallFailed, Journal
from soak.model import MARK

MIX = {
    "get": 190,
    "get_anothers": 60,
    "recall": 170,
    "context": 20,
    "list_records": 60,
    "list_turns": 90,
    "list_items": 80,
    "remember": 100,
    "append": 100,
    "put": 90,
    "share": 5,
    "run_and_undo": 10,
    "erase_record": 4,
    "erase_project": 2,
    "erase_user": 3,
    "merge": 1,
    "export_and_import": 0.3,
}
_USERS_AT_ONCE = 4
_CALLS_A_USER = 100  # Before the next user joins them.
_TOPICS = ["billing", "search", "checkout", "mail", "reports", "uploads", "backups", "chat"]


@dataclass(frozen=True, slots=True)
class Shared:
    """What all processes see. It has no lock, since they are killed.

    Attributes:
        done: How many calls each thread's place has had answered.
        merges: One number, which names the project that is merged next.
    """

    database: EmbeddedDatabase
    users: int
    done: MutableSequence[int]
    merges: MutableSequence[int]


class Client:
    """`place` is its index in `done`. No other client of the run has its `number`."""

    def __init__(
        self, store: keepwell.Store, journal: Journal, shared: Shared, place: int, number: int
    ) -> None:
        self._store, self._journal, self._shared, self._place = store, journal, shared, place
        self._random = random.Random(number)
        self._numbers = count(number * 10**7)
        self._written: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._user = self._project = ""

    def step(self) -> None:
        first = sum(self._shared.done) // _CALLS_A_USER
        self._user = f"u{(first + self._random.randrange(_USERS_AT_ONCE)) % self._shared.users}"
        self._project = self._random.choice(["kite", "moss", f"kite-{self._shared.merges[0]}"])
        [name] = self._random.choices(list(MIX), list(MIX.values()))
        try:
            getattr(self, name)()
        except CallFailed:
            time.sleep(0.1)

    def list_everything(self, user: str) -> None:
        self._user = user
        mem = self._store.scope(user=user).inspect()
        with self._noting(Call("records", "list", user, None, "records")) as call:
            call.marks = _marks(record.text for record in mem.records(status=None))
        with self._noting(Call("search", "list", user, None, "turns")) as call:
            found = mem.search("", turns=10**6)
            call.marks = _marks(one.text for one in found if one.turn)
        with self._noting(Call("items.search", "list", user, None, "items")) as call:
            call.marks = [item.key for item in mem.items.search(limit=10**6)]

    def get(self) -> None:
        self._get(self._user)

    def get_anothers(self) -> None:
        others = [user for user, own in self._written.items() if own and user != self._user]
        if others:
            self._get(self._random.choice(others))

    def recall(self) -> None:
        with self._call("recall", "find") as call:
            call.marks = _marks(hit.text for hit in self._mem.recall(self._topic()))

    def context(self) -> None:
        with self._call("context", "find") as call:
            call.marks = _marks([self._mem.context(self._topic()).text])

    def list_records(self) -> None:
        with self._call("records", "list", "records") as call:
            call.marks = _marks(record.text for record in self._mem.records(status=None))

    def list_turns(self) -> None:
        with self._call("turns", "list", "turns") as call:
            call.marks = _marks(turn.text for turn in self._mem.session("s").turns())

    def list_items(self) -> None:
        with self._call("items.search", "list", "items") as call:
            call.marks = [item.key for item in self._mem.items.search(limit=10**6)]

    def remember(self) -> None:
        self._written[self._user].append(self._remember(self._mem))

    def append(self) -> None:
        """The message has no id, so over HTTP only the idempotency key keeps it from doubling."""
        mark = self._mark()
        opening = "Remember that " if self._random.random() < 0.3 else ""  # For the worker.
        with self._call("append", "write", "turns", [mark]):
            self._mem.session("s").append([{"role": "user", "content": opening + self._text(mark)}])

    def put(self) -> None:
        mark = self._mark()
        with self._call("items.put", "write", "items", [mark]):
            self._mem.items.put(["notes"], mark, {"topic": self._topic()})

    def share(self) -> None:
        """It has no mark, and is here for the locks that it takes."""
        with self._call("remember, shared"):
            self._mem.remember(self._text(str(next(self._numbers))), within=["project"])

    def run_and_undo(self) -> None:
        """An erasure can take the run at any point, which is `NotFound`."""
        with ExitStack() as stack:
            with self._call("run"):
                run = stack.enter_context(self._mem.run())
            marks = dict(self._remember(run, NotFound) for _ in range(2))
        with self._call("undo", "remove", None, list(marks.values()), NotFound) as call:
            call.marks = [marks[id] for id in self._mem.undo(run.id).reversed if id in marks]

    def erase_record(self) -> None:
        if own := self._written[self._user]:
            id, mark = own.pop()
            with self._call("erase a record", "remove", None, [mark], NotFound):
                self._store.erase(user=self._user, record=id)

    def erase_project(self) -> None:
        self.list_everything(self._user)  # Or the erasure would hide a loss.
        with self._call("erase a project", "remove"):
            self._store.erase(user=self._user, project=self._project)

    def erase_user(self) -> None:
        self.list_everything(self._user)
        with self._noting(Call("erase a user", "remove", self._user)):
            self._store.erase(user=self._user)

    def merge(self) -> None:
        """Another thread may merge it first, or erase all that this user has in it."""
        number = self._shared.merges[0]
        self._project = f"kite-{number}"
        self.remember()
        try:
            with self._call("merge", None, None, None, NotFound, InvalidInput):
                self._mem.merge_projects(self._project, "kite", apply=True)
        finally:
            self._shared.merges[0] = number + 1

    def export_and_import(self) -> None:
        """It must add nothing: neither a copy, nor what has been removed meanwhile."""
        database = self._shared.database
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "export")
            with self._call("export", None, None, None, NotFound):
                export_user(path, self._user, url=database.url, api_key=database.api_key)
            with self._call("import"):
                import_file(path, owner_url=database.owner_url, api_key=database.api_key)

    @property
    def _mem(self) -> keepwell.Memory:
        return self._store.scope(user=self._user, project=self._project)

    def _get(self, author: str) -> None:
        """A revoked record can still be fetched, but only those of runs are revoked."""
        if latest := self._written[author][-10:]:
            with self._call("get", "find", None, []) as call, suppress(NotFound):
                mem = self._store.scope(user=self._user).inspect()
                call.marks = _marks([mem.get(self._random.choice(latest)[0]).text])

    def _remember(self, mem: keepwell.Memory, *expected: type[Exception]) -> tuple[str, str]:
        mark = self._mark()
        with self._call("remember", "write", "records", [mark], *expected):
            return mem.remember(self._text(mark)).record.id, mark

    def _call(
        self,
        name: str,
        effect: str | None = None,
        holder: str | None = None,
        marks: list[str] | None = None,
        *expected: type[Exception],
    ) -> AbstractContextManager[Call]:
        return self._noting(Call(name, effect, self._user, self._project, holder, marks), *expected)

    @contextmanager
    def _noting(self, call: Call, *expected: type[Exception]) -> Iterator[Call]:
        with self._journal.noting(call, *expected):
            yield call
        self._shared.done[self._place] += 1

    def _mark(self) -> str:
        return f"{self._user}n{next(self._numbers)}"

    def _topic(self) -> str:
        return self._random.choice(_TOPICS)

    def _text(self, mark: str) -> str:
        return f"Ticket {mark} concerns {self._topic()}."


def _marks(texts: Iterable[str]) -> list[str]:
    return [found[0] for text in texts for found in MARK.finditer(text)]
