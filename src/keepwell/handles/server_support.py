"""What a server needs of the handles beyond their public calls. All of it runs under a key."""

import hmac
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from keepwell.db import health, idempotency, keys, runs
from keepwell.db.idempotency import EarlierResponse
from keepwell.db.transaction import KeyTransaction
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput, NotFound, PolicyError
from keepwell.domain.health import Backlog
from keepwell.domain.turn import Appended
from keepwell.formats.messages import checked_message
from keepwell.handles.base import Handle, KeyHandle, ScopedHandle
from keepwell.handles.session import Session
from keepwell.inference.memo import MemoEncoder
from keepwell.sessions.append import prepare

_Keyed = TypeVar("_Keyed", bound=KeyHandle)
_Scoped = TypeVar("_Scoped", bound=ScopedHandle)


def in_run(handle: _Scoped, run_id: str) -> _Scoped:
    """A handle whose writes belong to a run that an earlier request started in its scope."""
    try:
        run_id = str(UUID(run_id))
    except ValueError:
        raise InvalidInput("in_run is not a run's id. Get one from runs/start.") from None
    with handle._begin() as tx:
        if not runs.exists(tx, run_id):
            raise NotFound("in_run names no run of this scope. Get one from runs/start.")
    return handle._with_access(run_id=run_id)


def append(
    session: Session,
    messages: Iterable[Mapping[str, Any]],
    *,
    encode: bool = True,
    read_from: str | None = None,
) -> Appended:
    """Store messages, all or none. They are searchable on return.

    Args:
        messages: The messages, in order.
        encode: Without it, they are found by their words alone until a reindex.
        read_from: The client's file, to be cited. The server never opens it.
    """
    if read_from is None or isinstance(messages, Mapping):
        return session.append(messages, encode=encode)
    path = text_argument("read_from", read_from, limit=10_000)
    return session.append([checked_message(message, path) for message in messages], encode=encode)


def encoded_ahead(store: _Keyed, session: Session, messages: Iterable[Mapping[str, Any]]) -> _Keyed:
    """`store` with the vectors that appending will need. They are too slow for `all_or_nothing`."""
    encoder = MemoEncoder(store._resources.encoder)
    with suppress(InvalidInput, PolicyError):  # The append itself meets these, and reports them.
        checked = [checked_message(message) for message in messages]
        prepare(session._begin, encoder, session.id, session._temporary, checked)
    return _with_resources(store, encoder=encoder)


def key_for_token(store: KeyHandle, token: str, role: str) -> str:
    """The key that stands for a signed token. Servers that share a key arrive at the same one."""
    own = store._caller.api_key
    secret = hmac.new(own.encode(), f"token\0{role}\0{token}".encode(), "sha256").hexdigest()
    return f"{own.rpartition('_')[0]}_{secret[:48]}"


def admit_token_key(store: KeyHandle, key: str, role: str, user: str, until: datetime) -> None:
    """Make `key` good for one user, unless it has been revoked. It requires an admin key."""
    with store._begin() as tx:
        keys.admit_token_key(tx, key, role, user, until)


def review_backlog(store: KeyHandle) -> Backlog:
    """How much waits for review in the whole tenant. It requires an admin key."""
    with store._begin() as tx:
        return health.review_backlog(tx)


def without_files(store: _Keyed) -> _Keyed:
    """The same store, however it was opened, but reading no file that a record cites."""
    return _with_resources(store, reads_source_files=False)


def reads_files(store: KeyHandle) -> bool:
    return store._resources.reads_source_files


def load_encoder(store: KeyHandle) -> None:
    """Raise unless text can be encoded. The first call loads the model."""
    store._resources.encoder.encode_query("ready")


@contextmanager
def all_or_nothing(store: _Keyed, first: Handle | None = None) -> Iterator[_Keyed]:
    """The same store for this thread. What is written through it commits as the block ends.

    Naming the handle that will be used `first` saves stating its identity twice.
    """
    refusal = None
    access = first._present_access() if isinstance(first, ScopedHandle) else None
    with store._resources.database.joined(store._caller, access) as database:
        try:
            yield _with_resources(store, database=database)
        except PolicyError as error:
            refusal = error  # Its receipt has to be committed.
    if refusal:
        raise refusal


def _with_resources(store: _Keyed, **changes: Any) -> _Keyed:
    return type(store)(replace(store._resources, **changes), store._caller)


class StoredResponse:
    """The place for the answer to one request. It goes with the user, if that one is erased."""

    def __init__(self, handle: KeyHandle | ScopedHandle, slot: bytes) -> None:
        self._handle = handle
        self._slot = slot

    def reserve(self) -> bool:
        """Hold the place until `all_or_nothing` ends. False if another request holds it."""
        with self._begin() as tx:
            return idempotency.reserve(tx, self._slot)

    def wait(self) -> None:
        """The same, but wait for the other request to end."""
        with self._begin() as tx:
            idempotency.wait_for(tx, self._slot)

    def kept(self) -> EarlierResponse | None:
        with self._begin() as tx:
            return idempotency.kept(tx, self._slot)

    def keep(self, request: bytes, sealed: bytes) -> None:
        with self._begin() as tx:
            idempotency.keep(tx, self._slot, request, sealed)

    def _begin(self) -> AbstractContextManager[KeyTransaction]:
        if isinstance(handle := self._handle, ScopedHandle):
            return handle._resources.database.continued(handle._present_access())
        return handle._begin()
